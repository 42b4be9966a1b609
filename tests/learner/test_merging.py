"""When a lesson changes, `init` carries the learner's work into the new version."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib import progress
from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.source import read_lesson
from lessonlib.cli import main
from lessonlib.learner.course_files import as_delivered
from lessonlib.learner.merging import merge
from lessonlib.learner.notebook_files import notebook_bytes, read_notebook
from tests.helpers.course_files import ANSWER, LESSON, Sheet, code, publish, snapshot, text_of

FIXED = LESSON.replace("start = 1", "start = 2").replace("Twice.", "Twice over.")
HALVING = LESSON[LESSON.index("# %%\ndef halve") :]
CHANGES = [
    ("start = 1", "start = 2"),
    ("Twice.", "Twice over."),
    ("Double a number", "Take a number twice"),
    ("def double(n):", 'def double(n):\n    """Also below zero."""'),
    ('check("double")', 'check("twice")'),
    ("halve(", "split("),
    ('print("half way", start)', "import math"),
    ("Hint: add", "Hint: try to add"),
    (HALVING, ""),
    ("# %% [markdown]\n# Double", f"{HALVING.replace('halve', 'third')}\n# %% [markdown]\n# Double"),
]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in ("skills", "notebooks/data"):
        Path("course", part).mkdir(parents=True)
    monkeypatch.setattr("lessonlib.learner.course_files.data_folders", lambda course: [])  # for speed
    monkeypatch.setattr("lessonlib.authoring.handout.installer", dict)
    publish()
    assert main(["init", "--course", "handout"]) == 0
    with Sheet() as sheet:
        sheet.cell("def double")["source"] = ANSWER


def update(text=FIXED):
    publish(text)
    assert main(["init"]) == 0
    once = snapshot("work")
    assert main(["init"]) == 0 and snapshot("work") == once
    assert not any(b"the_key" in content for content in once.values())
    return Sheet()


def unstamp():
    """As release 1 would have left the copy."""
    with Sheet() as sheet:
        sheet.notebook["metadata"]["lessonlib"] = {"lesson": "01_a"}


@pytest.mark.parametrize("is_stamped", [True, False])
def test_answers_and_added_cells_are_carried_over_with_a_backup_and_a_notice(is_stamped):
    with Sheet() as sheet:
        sheet.add_after("start = 1", "print(start)")
        sheet.add_after("def double", "double(5)")
    if not is_stamped:
        unstamp()
    before = Path("work/01_a.ipynb").read_bytes()
    sheet = update(FIXED.replace("Hint: add", "Hint: try to add"))
    assert sheet.texts()[:4] == ["from lessonlib import check\nstart = 2", "print(start)", ANSWER, "double(5)"]
    assert "Twice over." in sheet.texts()[4] and len(sheet.texts()) == 8 and len(sheet.texts("markdown")) == 4
    assert "has been updated" in sheet.texts("markdown")[0] and "(backups/01_a.1.ipynb)" in sheet.texts("markdown")[0]
    assert "Your edits" not in sheet.texts("markdown")[0]
    assert snapshot("work/backups") == {"01_a.1.ipynb": before}


def test_a_second_update_replaces_the_notice():
    update()
    notices = [text for text in update(LESSON).texts("markdown") if "has been updated" in text]
    assert len(notices) == 1 and "01_a.2.ipynb" in notices[0]


def test_an_unchanged_lesson_leaves_the_file_alone():
    with Sheet() as sheet:
        del sheet.cells[0]
    before = snapshot("work")
    update(LESSON)
    assert snapshot("work") == before


def test_outputs_stay_except_where_the_cell_changed():
    printed = [{"output_type": "stream", "name": "stdout", "text": "passed"}]
    with Sheet() as sheet:
        for name in ("double", "halve"):
            sheet.cell(f'check("{name}')["outputs"] = printed
    sheet = update()
    assert [sheet.cell(f'check("{name}')["outputs"] for name in ("double", "halve")] == [[], printed]


@pytest.mark.parametrize("is_stamped", [True, False])
@pytest.mark.parametrize("edited", ["start = 1", "half way", "Double a number"])
def test_an_edit_to_a_given_cell_is_in_the_backup_and_the_learner_is_told(is_stamped, edited, capsys):
    with Sheet() as sheet:
        sheet.cell(edited)["source"] = "my_edit = 100"
    if not is_stamped:
        unstamp()
    sheet = update()
    assert "my_edit" not in str(sheet.cells) and "my_edit" in str(Sheet("work/backups/01_a.1.ipynb").cells)
    assert "Your edits" in sheet.texts("markdown")[0] and "Your edits" in capsys.readouterr().out


def test_a_pass_that_an_edited_check_gave_does_not_survive():
    with Sheet() as sheet:
        passed = [{"output_type": "stream", "name": "stdout", "text": "passed"}]
        sheet.cell('check("halve').update(source='with check("halve"):\n    pass', outputs=passed)
    assert update().cell('check("halve')["outputs"] == []


def test_a_changed_stub_is_shown_above_the_answer():
    sheet = update(LESSON.replace("def double(n)", "def double(n, times=2)"))
    assert "".join(sheet.cells[sheet.cells.index(sheet.cell("times=2")) + 1]["source"]) == ANSWER
    assert sheet.cell("times=2")["cell_type"] == "markdown"


def test_an_untouched_stub_is_replaced():
    assert "def halve(m)" in update(LESSON.replace("def halve(n)", "def halve(m)")).texts()[-2]


def test_an_answer_follows_its_exercise_to_a_new_name():
    sheet = update(LESSON.replace('check("double")', 'check("twice")'))
    assert sheet.cell(ANSWER)["id"] == "answer-twice" and len(sheet.texts()) == 6


@pytest.mark.parametrize("stub", ["def halve(n):", 'def halve(n):\n    """Exactly."""'])
def test_an_answer_below_an_untouched_stub_stays_above_its_renamed_check(stub):
    with Sheet() as sheet:
        sheet.add_after("def halve", "def halve(n): return n * 0.5")
    *_, new_stub, answer, check = update(LESSON.replace('"halve"', '"half"').replace("def halve(n):", stub)).texts()
    assert new_stub.startswith(stub) and answer == "def halve(n): return n * 0.5" and 'check("half")' in check


@pytest.mark.parametrize("second", ["double", "halve"])
def test_renamed_exercises_whose_answers_share_a_name_keep_their_order(second):
    lesson = LESSON.replace("halve(", f"{second}(")
    update(lesson)
    later = f"{ANSWER}  # again\ndef {second}(n): return n * 0.5"
    with Sheet() as sheet:
        next(cell for cell in sheet.cells if cell["id"] == "answer-halve")["source"] = later
    sheet = update(lesson.replace('"double"', '"first"').replace('"halve"', '"second"'))
    answers = {cell["id"]: text_of(cell) for cell in sheet.cells if cell["id"].startswith("answer")}
    assert answers == {"answer-first": ANSWER, "answer-second": later}


@pytest.mark.parametrize("count", [1, 3])
def test_answers_that_share_a_name_are_not_paired_by_guess_when_exercises_come_or_go(count):
    def lesson(*names):
        exercise = HALVING.replace("halve(", "double(")
        return "# %%\nfrom lessonlib import check\n\n" + "\n".join(exercise.replace("halve", name) for name in names)

    update(lesson("one", "two"))
    typed = {f"answer-{name}": f"def double(n): return n  # for {name}" for name in ("one", "two")}
    with Sheet() as sheet:
        for cell in sheet.cells:
            cell["source"] = typed.get(cell["id"], cell["source"])
    sheet = update(lesson(*["first", "second", "third"][:count]))
    assert all(sheet.cell(text)["id"] not in ("answer-first", "answer-second") for text in typed.values())


def test_an_answer_stays_with_its_function_when_a_cell_is_put_before_it():
    helper = "# %%\n### BEGIN SOLUTION\ntwo = 2\n### END SOLUTION\n\n# %%\ndef double"
    sheet = update(LESSON.replace("# %%\ndef double", helper))
    assert sheet.cell(ANSWER)["id"] == "answer1-double" and sheet.cell("two = ...")["id"] == "answer-double"


def test_the_answer_to_a_removed_exercise_stays_as_the_learners_own_cell():
    with Sheet() as sheet:
        sheet.cell("def halve")["source"] = "def halve(n): return n * 0.5"
    assert update(LESSON.replace(HALVING, "")).texts()[-2:] == [
        'print("half way", start)',
        "def halve(n): return n * 0.5",
    ]


@pytest.mark.parametrize("id", ["answer-double", "pasted"])
def test_a_duplicated_answer_keeps_its_order(id):
    with Sheet() as sheet:
        sheet.cells.insert(4, code(f"{ANSWER} + 0", id))
    assert update().texts()[1:3] == [ANSWER, f"{ANSWER} + 0"]


def test_a_duplicate_of_a_given_cell_is_the_learners_own():
    with Sheet() as sheet:
        sheet.add_after("def double", text_of(sheet.cell("start = 1")))
    assert [text[-9:] for text in update().texts()[:3]] == ["start = 2", ANSWER[-9:], "start = 1"]


def test_an_editor_that_drops_ids_loses_no_answer():
    with Sheet() as sheet:
        for cell in sheet.cells:
            del cell["id"]
    sheet = update()
    assert sheet.cell(ANSWER)["id"] == "answer-double" and len(sheet.texts()) == 6


def save_as_colab_may(sheet):
    sheet.notebook["metadata"] = {}
    for cell in sheet.cells:
        del cell["id"]


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_copy_without_ids_or_metadata_is_matched_by_its_text(is_finished):
    with Sheet() as sheet:
        size = len(sheet.texts("markdown"))
        if is_finished:
            sheet.cell("def halve")["source"] = "def halve(n): return n * 0.5"
        save_as_colab_may(sheet)
    sheet = update()
    assert sheet.cell(ANSWER)["id"] == "answer-double" and len(sheet.texts()) == 7
    assert [text[-9:] for text in sheet.texts()[:2]] == ["start = 1", "start = 2"]  # nothing tells that it was given
    assert ("0.5" in sheet.texts()[-2]) == is_finished and len(sheet.texts("markdown")) == size + 1


def test_a_notebook_without_its_stamp_is_left_alone_while_nothing_is_new():
    with Sheet() as sheet:
        save_as_colab_may(sheet)
    before = snapshot("work")
    update(LESSON)
    assert snapshot("work") == before


def test_an_open_tab_that_saves_the_old_version_is_updated_again():
    tab = Sheet()
    update()
    with tab:
        tab.add_after("def double", "typed_since = True")
    sheet = update()
    assert "start = 2" in sheet.texts()[0] and sheet.texts()[1:3] == [ANSWER, "typed_since = True"]


def test_a_save_in_the_middle_of_the_update_is_not_overwritten(monkeypatch):
    def merge_during_a_save(*arguments):
        monkeypatch.setattr("lessonlib.learner.working_copy.merge", merge)
        with Sheet() as sheet:
            sheet.add_after("def double", "just_saved = True")
        return merge(*arguments)

    monkeypatch.setattr("lessonlib.learner.working_copy.merge", merge_during_a_save)
    assert "just_saved = True" in update().texts()


@pytest.mark.parametrize("neighbour", ["start = 1", 'check("double")'])
def test_an_answer_that_was_joined_to_another_cell_is_still_the_answer(neighbour):
    with Sheet() as sheet:
        sheet.cells.remove(sheet.cell("def double"))
        sheet.cell(neighbour)["source"] = f"{ANSWER}\n{text_of(sheet.cell(neighbour))}"
    assert update().cell(ANSWER)["id"] == "answer-double"


def test_what_is_no_notebook_any_more_stays_and_the_start_page_says_so(monkeypatch, capsys):
    with Sheet() as sheet:
        sheet.cells.append("no cell")
    before = Path("work/01_a.ipynb").read_bytes()
    update()
    assert Path("work/01_a.ipynb").read_bytes() == before
    monkeypatch.chdir("work")
    capsys.readouterr()
    progress()
    assert "Kept your 01_a.ipynb" in capsys.readouterr().out
    assert main(["reset", "01_a"]) == 0
    progress()
    assert "Kept your" not in capsys.readouterr().out
    assert "start = 2" in Sheet("01_a.ipynb").texts()[0] and Path("backups/01_a.1.ipynb").read_bytes() == before


@cache
def built(text):
    Path("01_a.py").write_text(text)
    files = {"01_a.ipynb": notebook(read_lesson(Path("01_a.py")), "learner", {}).encode()}
    return as_delivered(files, "en")["01_a.ipynb"]


def edition(text):
    return json.loads(built(text))


HABITS = st.tuples(st.sampled_from(["type", "add", "copy", "delete", "move", "new id", "raw"]), st.integers(0, 30))


def act(cells, habit, position, words):
    cell = cells[position % len(cells)]
    if habit == "type":
        cell["source"] = f"{text_of(cell)}\n{words}"
    elif habit == "add":
        cells.insert(position, code(words, words))
    elif habit == "copy":
        cells.insert(position // 2, dict(cell))
    elif habit == "delete":
        cells.remove(cell)
    elif habit == "move":
        cells.remove(cell)
        cells.insert(position // 2, cell)
    elif habit == "new id":
        cell["id"] = words
    else:
        cells[cells.index(cell)] = {"cell_type": "raw", "id": cell["id"], "metadata": {}, "source": cell["source"]}


ROUNDS = st.tuples(st.lists(HABITS, min_size=1, max_size=6), st.sets(st.sampled_from(CHANGES), max_size=3))


@given(st.lists(ROUNDS, min_size=1, max_size=2))
def test_every_answer_and_own_cell_is_carried_over_and_any_other_edit_is_announced(rounds):
    own = edition(LESSON)
    for number, (habits, changes) in enumerate(rounds):
        for step, (habit, position) in enumerate(habits):
            act(own["cells"], habit, position, f"typed_{number}_{step}")
        typed = [cell for cell in own["cells"] if "typed_" in text_of(cell)]
        theirs = [cell for cell in typed if cell["id"].startswith("answer") or text_of(cell).startswith("typed_")]
        text = LESSON
        for old, new in sorted(changes):
            text = text.replace(old, new)
        new = edition(text)
        merged = read_notebook(built(text))
        has_edits = merge(read_notebook(json.dumps(own).encode()), merged, "backup")
        own = json.loads(notebook_bytes(merged))
        kept = Counter(map(text_of, own["cells"]))
        assert Counter(map(text_of, theirs)) <= kept and (has_edits or Counter(map(text_of, typed)) <= kept)
        ids = [cell["id"] for cell in own["cells"]]
        assert [id for id in ids if id in new["metadata"]["lessonlib"]["given"]] == [
            cell["id"] for cell in new["cells"]
        ]
        assert len(set(ids)) == len(ids) and not list(nbformat.validator.iter_validate(own))
