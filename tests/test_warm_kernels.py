"""nbval's kernels share nothing. `course/test_build.py` shows that a changed output fails in them."""

import ast
from pathlib import Path

import psutil
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel

LOOK = "hasattr(anthropic, 'touched'), os.environ['SAMPLE'], os.path.basename(os.getcwd()), os.getpid()"


def test_each_kernel_is_fresh_has_its_own_folder_and_settings_and_ends(tmp_path, monkeypatch):
    for name in ("first", "second"):
        monkeypatch.setenv("SAMPLE", name)
        (tmp_path / name).mkdir()
        kernel = RunningKernel(CURRENT_ENV_KERNEL_NAME, cwd=str(tmp_path / name))
        try:
            code = f"import anthropic, os\nseen = {LOOK}\nanthropic.touched = True"
            reply = kernel.kc.execute(code, user_expressions={"seen": "seen"}, reply=True, timeout=60)
        finally:
            kernel.stop()
        *seen, process = ast.literal_eval(reply["content"]["user_expressions"]["seen"]["data"]["text/plain"])
        assert seen == [False, name, name] and not psutil.pid_exists(process)


def test_a_kernel_leaves_no_workspace_behind(tmp_path):
    kernel = RunningKernel(CURRENT_ENV_KERNEL_NAME, cwd=str(tmp_path))
    try:
        code = "from lessonlib import Workspace\nfolder = str(Workspace().path)"
        reply = kernel.kc.execute(code, user_expressions={"folder": "folder"}, reply=True, timeout=60)
        folder = Path(ast.literal_eval(reply["content"]["user_expressions"]["folder"]["data"]["text/plain"]))
        assert folder.exists()
    finally:
        kernel.stop()
    assert not folder.exists()
