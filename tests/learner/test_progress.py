import json
import subprocess
import sys

import pytest

from lessonlib import progress
from lessonlib.cli import main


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


def test_the_start_page_and_a_check_do_not_wait_for_libraries_that_they_do_not_use():
    program = "import sys; from lessonlib import check, progress; print({'nbformat', 'anthropic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
