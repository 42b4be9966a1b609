import os
import time

import psutil
import pytest

from lessonlib import execute
from lessonlib.execute import Kernel, Limits, in_parallel
from lessonlib.i18n import speaking

PASS = "from lessonlib import check\nwith check('sum'):\n    pass"
DEAF = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(60)"


def value(ran):
    assert not ran.error
    return ran.outputs[-1]["data"]["text/plain"]


def has_ended(pid):
    try:
        process = psutil.Process(int(pid))
        for _ in range(100):
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        return True
    return False


@pytest.mark.parametrize("forked", [execute.CAN_FORK, False])
def test_cells_run_on_a_real_kernel_in_their_folder_with_no_keys(tmp_path, monkeypatch, forked):
    monkeypatch.setattr(execute, "CAN_FORK", forked)
    monkeypatch.setenv("SOME_API_KEY", "secret")
    (tmp_path / "helper.py").write_text("n = 6")
    with speaking("zh"), Kernel(tmp_path, {"DRINK": "茶"}) as kernel:
        assert value(kernel.run("type(get_ipython().kernel).__name__")) == "'IPythonKernel'"
        assert value(kernel.run("import asyncio, helper, os\nawait asyncio.sleep(0, helper.n * 7)")) == "42"
        names = ["DRINK", "SOME_API_KEY", "LESSONLIB_LANG", "LESSONLIB_OFFLINE"]
        assert value(kernel.run(f"[os.getenv(name) for name in {names}]")) == "['茶', None, 'zh', '1']"
        printed = kernel.run("import ipywidgets\nprint(1, flush=True)\nprint(2)\nipywidgets.Button()").outputs
        assert printed == [{"output_type": "stream", "name": "stdout", "text": "1\n2\n"}]
        for code, error, line in [
            ("def f():\n    1 / 0", "", 1),
            ("1\n\nf()", "ZeroDivisionError", 3),
            ("1\nif", "SyntaxError", 2),
            ("input()", "StdinNotImplementedError", 1),
            ("%nope", "UsageError", 1),
        ]:
            ran = kernel.run(code)
            assert (ran.error.partition(":")[0], ran.line) == (error, line)
        pid = value(kernel.run("os.getpid()"))
    assert has_ended(pid)


def test_an_endless_loop_is_stopped_and_the_run_goes_on(tmp_path):
    with Kernel(tmp_path, limits=Limits(cell_seconds=2)) as kernel:
        ran = kernel.run("n = 42\nwhile True: print('x' * 1000)")
        assert ran.stopped == "time" and len(str(ran.outputs)) < 1.1 * execute.MAX_OUTPUT
        after = kernel.run("n")
        assert (value(after), after.stopped) == ("42", "")


def test_a_verdict_is_kept_after_too_much_output(tmp_path, monkeypatch):
    monkeypatch.setattr(execute, "MAX_OUTPUT", 5000)
    with Kernel(tmp_path) as kernel:
        ran = kernel.run(f"print('x' * 9000)\n{PASS}")
    assert ran.verdict["status"] == "passed" and "x" * 5000 not in str(ran.outputs)


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("import os; os._exit(1)", Limits(), "died"),
        ("import time; kept = b'x' * 400 * 2**20; time.sleep(60)", Limits(megabytes=400), "memory"),
        pytest.param(
            DEAF, Limits(cell_seconds=1), "time", marks=pytest.mark.skipif(os.name == "nt", reason="A signal")
        ),
    ],
)
def test_a_kernel_that_cannot_go_on_is_reported(tmp_path, monkeypatch, code, limits, cause):
    monkeypatch.setattr(execute, "MAX_INTERRUPTS", 1)
    with Kernel(tmp_path, limits=limits) as kernel:
        assert kernel.run(code).stopped == cause
        assert not kernel.is_alive and kernel.run("1").stopped == "died"


@pytest.mark.parametrize("own_session", [False, True])
def test_processes_that_a_cell_started_end_with_the_kernel(tmp_path, own_session):
    command = "[sys.executable, '-c', 'import time; time.sleep(60)']"
    with Kernel(tmp_path) as kernel:
        ran = kernel.run(f"import subprocess, sys\nsubprocess.Popen({command}, start_new_session={own_session}).pid")
    assert has_ended(value(ran))


def test_results_come_in_order_and_an_error_ends_the_other_kernels(tmp_path):
    def run(code):
        with Kernel(tmp_path) as kernel:
            return value(kernel.run(code))

    assert list(in_parallel(run, ["import time; time.sleep(0.3); 1", "2"])) == ["1", "2"]
    with pytest.raises(AssertionError):
        list(in_parallel(run, ["1 / 0", "import time; time.sleep(60); open('finished', 'w')"]))
    assert not (tmp_path / "finished").exists()
