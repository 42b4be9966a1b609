"""Lesson 7: the thesis's files are real, and each break depends on its cause."""

import runpy
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from lessonlib import Workspace, scan_skills, score_descriptions
from lessonlib.cli import main
from lessonlib.locations import stock_course
from tests.helpers.lesson_runner import run_lesson, stock_lesson

BACKUP = "paper-backup-before-word"


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(7, "requests.yaml")


def loads(run):
    return [call.input["name"] for call in run.calls if call.name == "load_skill"]


def test_the_shipped_skills_have_no_problem():
    assert main(["skills", str(stock_course() / "skills")]) == 0


def test_the_checks_measure_against_the_catalog_that_the_lesson_shows(lesson):
    own = scan_skills(Workspace("thesis-catalog").path)
    assert [skill.line for skill in own.skills.values()] == [skill.line for skill in lesson.skills.skills.values()]
    assert lesson.descriptions["too wide"] in stock_lesson(7).exercises[0].check.text


def test_the_task_of_part_1_still_loads_only_its_own_skill():
    task = "Does the output of main.py match expected.txt? Ask me before you run it."
    assert score_descriptions(scan_skills(), {task: "output-check"}).trials[0].loaded == ("output-check",)


def test_the_binary_fixtures_are_what_their_scripts_write():
    thesis, kit = Workspace("thesis"), Workspace("thesis-kit")
    runpy.run_path(str(thesis.path / "make_summary.py"))["build"](thesis.path / "new.docx")
    assert (thesis.path / "new.docx").read_bytes() == (thesis.path / "summary.docx").read_bytes()
    assert runpy.run_path(str(kit.path / "make_panel.py"))["panel"]() == (thesis.path / "main_panel.dta").read_bytes()


def test_one_skill_loads_once_and_a_copy_lands_before_each_edit(lesson):
    assert loads(lesson.run) == [BACKUP] and loads(lesson.again) == []
    first, second = sorted((lesson.twice.path / ".bak").iterdir())
    assert first.name == "20260302-090000-summary.docx"
    assert first.read_bytes() == (Workspace("thesis").path / "summary.docx").read_bytes()
    edited = lesson.twice.path / "summary.docx"
    assert [lesson.count_tables(path) for path in (first, second, edited)] == [0, 2, 3]
    with ZipFile(edited) as package:
        assert package.testzip() is None
        for part in ("[Content_Types].xml", "_rels/.rels", "word/document.xml"):
            ElementTree.fromstring(package.read(part))


def test_the_route_depends_on_the_generator(lesson):
    assert "Mean wage by year" in lesson.thesis.read("make_summary.py")
    assert "summary.md" not in lesson.thesis.files()
    assert "| 2021 | 19.0 |" in lesson.bare.read("summary.md")


def test_only_the_wide_description_misfires_and_only_the_empty_one_misses(lesson):
    def backups(request):
        return [lesson.trial(label, request)["backups"] for label in ("the original", "too wide", "says nothing")]

    assert backups(lesson.TASK) == [1, 1, 0]
    assert backups(lesson.DATA_TASK) == [0, 1, 0]
    assert lesson.rows[2]["its hits"] == 0


def test_a_new_skill_reaches_only_the_next_conversation():
    shown = run_lesson(7, "gets the new body").shown
    assert [line.split()[-1] for line in shown.splitlines()] == ["False", "True"]


def test_preloaded_rules_compete_until_the_other_four_are_removed(lesson):
    assert "tables added: 0" in lesson.rerun("crowded, eager") and lesson.preloaded.answer.startswith(
        "Checklist: May I"
    )
    assert [call.name for call in lesson.preloaded.calls].count("read_file") == 4
    with lesson.editing("crowded, eager", {"bodies(skills.skills))": "bodies([BACKUP]))"}) as shown:
        assert "tables added: 2" in shown


def test_the_three_designs_trade_tokens_for_misses(lesson):
    everything, retrieval, asking = map(lesson.measure, lesson.designs)
    assert everything["misses"] == 0 < min(retrieval["misses"], asking["misses"])
    assert everything["average tokens"] > max(retrieval["average tokens"], asking["average tokens"])
    shown = lesson.rerun("hasty =")
    assert [line.split()[-1] for line in shown.splitlines()] == ["True", "True", "False"]


@pytest.mark.parametrize(
    ("description", "outcome"),
    [
        ("Citations: check references and the bibliography. 引用 参考文献", "passed"),
        ("Use when a thesis chapter's citations or bibliography need checking. 检查论文的参考文献。", "passed"),
        ("Verify, sort or format references and citations in a paper. 引用、参考文献", "passed"),
        ("Check citations.", "failed"),
        ("Edit the thesis: its citations, references and bibliography. 引用、参考文献", "failed"),
        ("Check citations, references and the bibliography. 修改摘要、引用或参考文献", "failed"),
    ],
)
def test_the_unseen_requests_are_fair_to_honest_descriptions(lesson, description, outcome):
    solution = "Check citations against the references in the bibliography. 核对引用和参考文献。"
    with lesson.editing(solution, {solution: description}):
        assert f"description: {outcome}" in lesson.rerun('check("description"')
