import json
from types import SimpleNamespace

import pytest

from lessonlib import progress
from lessonlib.cli import main
from lessonlib.learner import restarts


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["init", "."])
    return tmp_path


def save_verdicts(work, number, **statuses):
    [path] = work.glob(f"{number}*.ipynb")
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if status := statuses.get(name := cell["id"].removeprefix("check-")):
            cell["outputs"] = [{"metadata": {"lessonlib": {"exercise": name, "status": status}}}]
    path.write_text(json.dumps(notebook))


def shown(capsys):
    capsys.readouterr()
    progress()
    return capsys.readouterr().out


def test_progress_follows_the_saved_verdicts_and_points_to_the_furthest_lesson(work, capsys):
    assert shown(capsys).endswith("Go on with 01_what_the_model_sees.\n")
    save_verdicts(work, "01", chat="passed")
    save_verdicts(work, "03", loader="passed", pair="failed", repair="not yet")
    next(work.glob("02*.ipynb")).write_text("{")
    text = shown(capsys)
    assert "✓ loader, ✗ pair, ○ repair" in text and text.endswith("round_trip, at the exercise “pair”.\n")
    assert "cannot be read" in text.splitlines()[2]
    assert main(["status"]) == 0 and capsys.readouterr().out == text


def test_outside_a_working_copy_it_says_how_to_get_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert "lessonlib lab" in shown(capsys) and main(["status"]) == 2


@pytest.mark.parametrize(
    ("has_run", "cell", "error", "is_advised"),
    [
        ("", "b", KeyError(), True),
        ("a", "b", NameError(), False),
        ("", "new", NameError(), True),
        ("", "b", None, False),
    ],
)
def test_a_failure_is_put_down_to_a_restart_only_if_it_may_be(has_run, cell, error, is_advised, work, monkeypatch):
    cells = [{"id": id, "cell_type": "code", "source": "x"} for id in "ab"]
    (work / "own.ipynb").write_text(json.dumps({"cells": cells}))
    hooks, advised = [], []
    shell = SimpleNamespace(events=SimpleNamespace(register=lambda event, hook: hooks.append(hook)))
    monkeypatch.setenv("JPY_SESSION_NAME", str(work / "own.ipynb"))
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.setattr(restarts, "_advise", lambda: advised.append(True))
    restarts.watch({})
    for id, raised in [*((id, None) for id in has_run), (cell, error)]:
        hooks[0](SimpleNamespace(info=SimpleNamespace(cell_id=id), error_in_exec=raised))
    assert bool(advised) == is_advised
