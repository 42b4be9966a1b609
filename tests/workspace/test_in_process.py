"""In a browser, run_main starts no process. Its results travel in requests, so they must be those of a real one."""

import os
import sys
from pathlib import Path

import pytest

from lessonlib import Workspace, client, connect
from lessonlib.browser import NotInBrowser
from lessonlib.harness.tools import execute
from lessonlib.workspace import programs

PROGRAMS = {
    "prints": "import sys; print('茶'); print('warm', file=sys.stderr); sys.stdout.buffer.write(b'raw')",
    "crashes": "def brew():\n    raise LookupError('no tea')\n\nprint('start')\nbrew()\n",
    "is no Python": "print(",
    "exits with a number": "raise SystemExit(3)",
    "exits with words": "import sys; sys.exit('no tea')",
    "exits well": "import sys; sys.exit()",
    "asks": "try:\n    input('Tea? ')\nexcept EOFError as error:\n    print(error)",
    "looks around": "import os, sys, prices; print(__name__, sorted(os.listdir()), len(sys.argv), prices.TEA)",
    "looks for a key": "import os; print(os.environ.get('SAMPLE_KEY'))",
    "says too much": "print('x' * 5000)",
}


def run_main(project):
    result = execute(project.tools("run_main")[0], {})
    return result.text, result.is_error


def project_with(code, **limits):
    project = Workspace(**limits)
    project.write("main.py", code)
    project.write("prices.py", "TEA = 3")
    return project


@pytest.fixture
def no_processes(monkeypatch):
    def enter():
        monkeypatch.setattr(programs, "IN_BROWSER", True)
        monkeypatch.delattr(programs, "subprocess")

    return enter


@pytest.mark.parametrize("code", PROGRAMS.values(), ids=PROGRAMS)
def test_the_result_is_that_of_a_real_process(code, no_processes, monkeypatch):
    monkeypatch.setenv("SAMPLE_KEY", "sample-secret")
    native = run_main(project_with(code, max_bytes=1000))
    no_processes()
    assert run_main(project_with(code, max_bytes=1000)) == native


def test_a_loop_is_stopped_even_if_it_catches_errors(no_processes):
    no_processes()
    project = project_with("while True:\n    try:\n        1 / 0\n    except Exception:\n        pass", max_seconds=0.2)
    assert run_main(project) == ("Stopped at the limit of 0.2 seconds.\n", True)


def test_the_notebook_is_left_as_it_was_and_an_edited_module_is_read_again(no_processes):
    no_processes()
    project = project_with("import os, prices; os.environ['LEFT'] = '1'; os.chdir('..'); print(prices.TEA)")
    before = Path.cwd(), dict(os.environ), list(sys.path), sys.stdout, sys.gettrace()
    assert run_main(project) == ("exit status 0\n3\n", False)
    assert (Path.cwd(), dict(os.environ), sys.path, sys.stdout, sys.gettrace()) == before
    project.write("prices.py", "TEA = 4")
    assert run_main(project) == ("exit status 0\n4\n", False)


def test_live_mode_is_refused_in_a_browser(monkeypatch):
    monkeypatch.setattr(client, "IN_BROWSER", True)
    with pytest.raises(NotInBrowser, match="Drop live=True"):
        connect(live=True)
