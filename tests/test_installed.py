"""The wheel holds a whole course, which works away from the checkout, whatever the folder and the locale."""

import os
import subprocess
import sys
import zipfile

from lessonlib.locations import stock_course


def test_a_wheel_gives_a_working_course(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=stock_course(), check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    folder = tmp_path / "my 课程"
    folder.mkdir()
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONPATH": str(tmp_path / "site")}
    environment = os.environ | ascii_only | {"PYTHONDONTWRITEBYTECODE": ""}  # pip would have compiled the package

    def python(*arguments, cwd=folder):
        done = subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode(errors="replace")

    assert str(tmp_path / "site") in python("-c", "import lessonlib; print(lessonlib.__file__)")[1]
    for arguments in ("init", "reset 07", "build 07 --check"):
        status, said = python("-m", "lessonlib", *arguments.split())
        assert status == 0, said
    status, said = python("-m", "lessonlib", "skills", "work/skills", "--try", "修改文档")
    assert status == 0 and "修改" in said.partition("For this request")[2], said
    assert len(list(folder.glob("work/*.ipynb"))) == len(list(stock_course().glob("notebooks/*.ipynb")))
    assert (folder / "work/docs/offline-model.md").is_file()
    assert list(folder.glob("work/data/plugins/**/.claude-plugin/*.json"))
    assert "def chat" in python("-c", "import lessonlib; lessonlib.solution(1, 'chat')", cwd=folder / "work")[1]
    status, said = python("-m", "lessonlib", "new", "17_mine")
    assert status == 2 and "adopt" in said
    assert python("-m", "lessonlib", "init", "--lang", "zh")[0] == 0
    assert "模型看到了什么" in (folder / "work/01_what_the_model_sees.ipynb").read_text(encoding="utf-8")
    status, said = python("-m", "lessonlib", "status")
    assert status == 0 and "练习" in said
