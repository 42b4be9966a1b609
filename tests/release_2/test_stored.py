"""What release 2 stored opens whole."""

import json

import pytest

from lessonlib import open_trace, scan_skills
from tests.helpers.support import lessonlib

LESSON = "03_load_skill_round_trip.ipynb"


def sources(notebook):
    return ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_trace_opens_whole(stored, saved_again, tmp_path):
    trace = open_trace(stored / "traces/task.jsonl")
    if saved_again:
        trace.save(tmp_path / "again.jsonl")
        trace = open_trace(tmp_path / "again.jsonl")
    then = json.loads((stored / "traces/task.json").read_bytes())
    assert (trace.requests, trace.problems, len(trace.events)) == (then["requests"], [], then["events"])
    assert [each.response for each in trace.exchanges] == then["responses"]
    assert [each.conversation.role for each in trace.exchanges] == then["roles"]
    assert trace.cost == pytest.approx(then["cost"])


def test_a_half_solved_copy_keeps_its_answers_its_own_cell_and_its_skill(copy_of, monkeypatch):
    work = copy_of("work")
    cells = {cell["id"]: "".join(cell["source"]) for cell in json.loads((work / LESSON).read_bytes())["cells"]}
    assert "✓ loader, ✓ pair, ○ repair" in lessonlib("status", "--dir", work).stdout
    assert lessonlib("init", work).returncode == 0
    assert {cells["answer-loader"], cells["answer-pair"], cells["own-cell"]} <= set(sources(work / LESSON))
    monkeypatch.chdir(work)
    assert scan_skills().skills["sql-style"].description.startswith("Draft")


def test_a_handout_stays_a_handout_and_can_be_reset(copy_of):
    handout = copy_of("handout")
    given = sources(handout / LESSON)
    given[-1] = given[-1].rpartition("**Next")[0]  # it has no next lesson
    (handout / LESSON).write_text("spoilt")
    assert lessonlib("init", handout).returncode == lessonlib("reset", "03", "--dir", handout).returncode == 0
    assert [sources(path) for path in handout.glob("*.ipynb")] == [given]


def test_a_lesson_source_builds_in_both_editions(copy_of):
    course = copy_of("course")
    done = lessonlib("build", "03", "--course", course)
    assert done.returncode == 0, done.stdout + done.stderr
    english, chinese = (sources(course / "notebooks" / edition / LESSON) for edition in ("", "zh"))
    assert len(english) == len(chinese) and english[0] != chinese[0]
    assert "WRONG ANSWER" not in "".join(english) and "raise NotImplementedError" in "".join(english)
