"""Which arguments of `lessonlib lab` are its own, and which are JupyterLab's."""

from pathlib import Path

import pytest

from lessonlib.cli import learning, main


@pytest.fixture
def started(monkeypatch, tmp_path):
    seen = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(learning, "init", lambda options: seen.extend([options.course, options.lang]))
    monkeypatch.setattr("lessonlib.learner.lab.start", lambda folder, rest: seen.extend([folder, rest]) or 0)
    return seen


@pytest.mark.parametrize(
    "arguments",
    [
        "mine --course term --lang zh --port 9000 --no-browser",
        "--lang zh mine --port 9000 --course term --no-browser",
        "mine --port 9000 --no-browser --lang=zh --course=term",
        "mine --course term -- --port 9000 --no-browser --lang zh",
    ],
)
def test_the_course_and_language_count_wherever_they_stand(started, arguments):
    assert main(["lab", *arguments.split()]) == 0
    assert started == [Path("term"), "zh", Path("mine"), ["--port", "9000", "--no-browser"]]


def test_a_value_of_jupyterlabs_is_not_taken_for_the_folder(started):
    assert main(["lab", "--port", "9000", "--help"]) == 0
    assert started == [None, None, Path("work"), ["--port", "9000", "--help"]]


@pytest.mark.parametrize(("ending", "cause"), [("--lang fr", "invalid choice"), ("--language zh", "--language")])
def test_a_mistaken_language_is_refused_after_an_option_of_jupyterlabs(started, capsys, ending, cause):
    with pytest.raises(SystemExit, match="2"):
        main(["lab", "--no-browser", *ending.split()])
    assert cause in capsys.readouterr().err and not started
