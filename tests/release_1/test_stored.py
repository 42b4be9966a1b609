"""What release 1 stored opens whole."""

import csv
import json
import re
import shutil

import pytest

from lessonlib import open_trace, scan_skills, show
from lessonlib.authoring.source import read_lesson, source_paths
from lessonlib.locations import stock_course
from tests.helpers.classroom import grade
from tests.helpers.course_files import Sheet, text_of
from tests.helpers.support import lessonlib

LESSON = "03_load_skill_round_trip.ipynb"
STOCK = ["--course", stock_course()]  # these notebooks do not say which course they are from


@pytest.mark.parametrize("name", ["compacted", "denied", "stopped", "refused"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_trace_opens_whole(stored, name, saved_again, tmp_path, capsys):
    trace = open_trace(stored / "traces" / f"{name}.jsonl")
    if saved_again:
        trace.save(tmp_path / "again.jsonl")
        trace = open_trace(tmp_path / "again.jsonl")
    then = json.loads((stored / "traces" / f"{name}.json").read_bytes())
    assert (trace.requests, trace.skipped, trace.problems) == (then["requests"], then["skipped"], [])
    assert [each.response for each in trace.exchanges] == then["responses"]
    assert [each.status for each in trace.exchanges] == then["statuses"]
    assert trace.cost == pytest.approx(then["cost"])
    show(trace)
    steps = re.findall(r"^\d+\. .*", capsys.readouterr().out, re.M)
    if then["statuses"][0] == 400:  # release 1 wrongly said that the model saw this request
        then["steps"][0] = "Request 1 goes out."
        assert "The model sees" not in steps[0]
    for step, sentence in zip(steps, then["steps"], strict=True):
        assert sentence in step


def test_a_working_copy_keeps_every_edit(copy_of, monkeypatch):
    work = copy_of("work")
    answered = (work / LESSON).read_bytes()
    assert lessonlib("init", work).returncode == 0
    updated = (work / LESSON).read_bytes()
    then, now = ({cell["id"]: text_of(cell) for cell in json.loads(each)["cells"]} for each in (answered, updated))
    assert all(now[id] == then[id] for id in ("answer-loader", "answer-pair")) and now.keys() - then.keys()
    assert len(list(work.glob("*.ipynb"))) >= 15
    monkeypatch.chdir(work)
    assert scan_skills().skills["sql-style"].description.startswith("Draft or review")
    assert lessonlib("reset", "03").returncode == 0
    assert [path.read_bytes() for path in sorted(work.glob("backups/*.ipynb"))] == [answered, updated]


def test_a_handout_stays_a_handout(copy_of):
    handout = copy_of("handout")
    original = Sheet(handout / LESSON).texts()
    (handout / LESSON).write_text("spoilt")
    assert lessonlib("init", handout).returncode == lessonlib("reset", "03", "--dir", handout).returncode == 0
    assert [Sheet(path).texts() for path in handout.glob("*.ipynb")] == [original]


def test_a_notebook_answered_under_release_1_earns_its_marks(stored, tmp_path):
    (tmp_path / "pile").mkdir()
    (tmp_path / "pile" / "learner.ipynb").write_bytes((stored / "work" / LESSON).read_bytes())
    assert lessonlib("grade", tmp_path / "pile", "--out", tmp_path / "marks.csv", *STOCK).returncode == 0
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        marks = {row["exercise"]: row["status"] for row in csv.DictReader(file)}
    assert marks.items() >= {"loader": "passed", "pair": "passed", "repair": "not yet"}.items()


def test_every_lesson_solved_under_release_1_earns_full_marks(stored, tmp_path):
    (tmp_path / "pile/learner").mkdir(parents=True)
    for source in source_paths(stored / "course"):
        answers = {cell.id: cell.text for cell in read_lesson(source).code if cell.kind == "answer"}
        notebook = json.loads((stored / "course/notebooks" / f"{source.stem}.ipynb").read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = answers.get(cell["id"], cell["source"])
        (tmp_path / f"pile/learner/{source.stem}.ipynb").write_text(json.dumps(notebook))
    assert lessonlib("grade", tmp_path / "pile", "--out", tmp_path / "marks.csv", *STOCK).returncode == 0
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sum(row["status"] == "passed" for row in rows) == 46
    assert all("lacks the exercise" in row["note"] for row in rows if row["status"] != "passed")


def test_a_handout_of_release_1_is_graded_as_it_comes_back(stored, copy_of, tmp_path):
    handout = copy_of("handout")
    shutil.copytree(handout, tmp_path / "pile/blank")
    shutil.copytree(handout, tmp_path / "pile/ann")
    shutil.copy(stored / "work" / LESSON, tmp_path / "pile/ann")
    for options in (STOCK, ["--course", stored / "course"]):
        done = grade(tmp_path / "pile", *options)
        passed = {key for key, (status, _) in done.marks.items() if status == "passed"}
        assert (done.status, passed) == (0, {("ann", "loader"), ("ann", "pair")})
        assert done.marks["blank", "loader"][0] == "not yet"
