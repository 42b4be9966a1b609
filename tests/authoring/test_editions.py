"""A course in two languages: building it, handing it out, switching, and marking both alike."""

import csv
import json
import shutil
from pathlib import Path

import nbformat
import pytest

from lessonlib.authoring.source import pick, source_paths
from lessonlib.cli import main
from lessonlib.i18n import language_for
from lessonlib.learner.progress import standings
from lessonlib.locations import stock_course
from tests.helpers.course_files import Sheet, snapshot

LESSON = """# %% [markdown]
# # Sums
#
# Double a number.

# %%
from lessonlib import check
start = 1  # try another

# %%
def double(n):
    ### BEGIN SOLUTION
    return 2 * n
    ### END SOLUTION

# %%
with check("加倍"):
    assert double(3) == 6, f"You returned {double(3)} for three."

# %% [markdown]
# Hint: Add it to itself.

# %%
### WRONG ANSWER: squares
### EXPECT: returned 9
def double(n):
    return n * n
"""
CATALOG = {
    'msgid "# Sums"': "# 算术",
    'msgid "Double a number."': "把一个数加倍。",
    'msgid "try another"': "换一个试试",
    'msgid "You returned {1} for three."': "输入三，你返回了 {1}。",
    'msgid "Hint: Add it to itself."': "提示：自己加自己。",
}
SOURCE, PO = Path("course/notebooks/source/01_a.py"), Path("course/notebooks/source/zh/01_a.po")
ANSWER = "def double(n):\n    return n + n"


def build(*flags):
    return main(["build", "--course", "course", *flags])


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editions")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for part in (PO.parent, Path("course/skills")):
            part.mkdir(parents=True)
        SOURCE.write_text(LESSON, "utf-8")
        PO.write_text("".join(f'{key}\nmsgstr "{said}"\n\n' for key, said in CATALOG.items()), "utf-8")
        assert build("--handout", "handout", "--solved", "solved", "--lang", "zh") == 0
    return folder


@pytest.fixture(autouse=True)
def here(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_both_editions_have_the_same_cells_and_each_its_own_words():
    english, chinese = Sheet("course/notebooks/01_a.ipynb"), Sheet("course/notebooks/zh/01_a.ipynb")
    nbformat.validate(chinese.notebook)
    assert [cell["id"] for cell in chinese.cells] == [cell["id"] for cell in english.cells]
    assert chinese.texts("markdown")[:2] == [
        "# 算术\n\n把一个数加倍。",
        "<details><summary>提示</summary>\n\n自己加自己。\n\n</details>",
    ]
    assert "# 换一个试试" in chinese.texts()[0] and "Your code" not in chinese.texts()[1]
    assert "not yet" in str(english.cell("@check")["outputs"])
    assert "not yet." not in str(chinese.cell("@check")["outputs"])
    assert "把一个数加倍" in Sheet("solved/01_a.ipynb").texts("markdown")[0]
    assert (language_for(Path("course/notebooks/zh")), language_for(Path("course/notebooks"))) == ("zh", "en")


def test_an_instructors_changed_sentence_falls_back_to_english_with_a_notice(capsys):
    edit(SOURCE, "You returned", "We got")
    edit(SOURCE, "returned 9", "got 9")
    assert build() == 0 and "We got {1} for three." in capsys.readouterr().out
    chinese = Sheet("course/notebooks/zh/01_a.ipynb")
    assert chinese.cell("We got") and chinese.cell("把一个数加倍") and chinese.cells[1]["id"] == "untranslated"


def test_a_stale_translation_fails_the_check_of_the_stock_course(monkeypatch, capsys):
    edit(SOURCE, "Double a number.", "Take a number twice.")
    assert build() == 0 and build("--check") == 0
    capsys.readouterr()
    monkeypatch.setattr("lessonlib.locations.stock_course", lambda: Path("course").resolve())
    assert build("--check") == 1 and "Take a number twice." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("了 {1}", "了", "the same {fields}"),
        ("msgstr", "oops", "cannot be read"),
    ],
)
def test_a_faulty_catalog_is_named(old, new, said, capsys):
    edit(PO, old, new)
    assert build() == 1 and said in capsys.readouterr().out


def test_a_copy_links_only_to_the_lessons_that_its_course_has():
    table = "# | | Lesson |\n# |---|---|\n# | 1 | [Sums](01_a.ipynb) |\n# | 2 | [Gone](02_b.ipynb) |"
    SOURCE.with_stem("00_start_here").write_text(f"# %% [markdown]\n{table}\n")
    SOURCE.with_stem("03_c").write_text("# %% [markdown]\n# # Third\n")
    PO.with_stem("03_c").write_text('msgid "# Third"\nmsgstr "# 第三"\n', "utf-8")
    SOURCE.write_text(f"{LESSON}\n# %% [markdown]\n# **Next: [Gone](02_b.ipynb)**\n", "utf-8")
    assert build() == 0
    for language in ("en", "zh"):
        assert main(["init", language, "--course", "course", "--lang", language]) == 0
    start, english, chinese = (
        Sheet(f"{name}.ipynb").texts("markdown")[-1] for name in ("en/00_start_here", "en/01_a", "zh/01_a")
    )
    assert start.endswith("[Sums](01_a.ipynb) |\n| | [Third](03_c.ipynb) |")
    assert (english, chinese) == ("**Next: [Third](03_c.ipynb)**", "**下一课：[第三](03_c.ipynb)**")


def test_a_fault_in_one_edition_writes_neither(capsys):
    edit(SOURCE, "start = 1", 'assert "Double a number.".isascii()\nstart = 1')
    before = snapshot("course")
    assert build() == 1 and "That was in the zh edition" in capsys.readouterr().out and snapshot("course") == before


def test_what_was_built_from_a_dropped_source_or_catalog_is_removed(capsys):
    PO.unlink()
    assert build("--check") == 1 and "its source is gone" in capsys.readouterr().out
    assert build() == 0 and not Path("course/notebooks/zh").exists()
    shutil.copy("course/notebooks/01_a.ipynb", "course/notebooks/01_a-Copy1.ipynb")
    SOURCE.rename(SOURCE.with_stem("02_b"))
    assert build() == 0 and sorted(path.stem for path in Path("course").rglob("*.ipynb")) == ["01_a-Copy1", "02_b"]


@pytest.mark.parametrize("origin", ["course", "handout", "a copied hand-out"])
def test_switching_language_keeps_work_and_progress_and_is_remembered(origin):
    if origin == "a copied hand-out":
        shutil.copytree("handout", "work")
        assert main(["init", "work", "--lang", "en"]) == 0
    else:
        assert main(["init", "--course", origin, "--lang", "en"]) == 0
    with Sheet() as sheet:
        sheet.cell("def double")["source"] = ANSWER
        sheet.cell("@check")["outputs"] = [{"metadata": {"lessonlib": {"exercise": "加倍", "status": "passed"}}}]
        sheet.add_after("def double", "double(start)")
        typed = sheet.texts()[1:3]
    for language, words in [("zh", "输入三"), ("en", "You returned"), ("zh", "输入三")]:
        assert main(["init", "--lang", language]) == 0
        sheet, once = Sheet(), snapshot("work")
        assert sheet.texts()[1:3] == typed and words in sheet.texts()[3] and len(sheet.texts()) == 4
        assert standings(Path("work"))[0].statuses == {"加倍": "passed"}
        assert "✎" not in "".join(sheet.texts("markdown")) and not Path("work/zh").exists()
        assert main(["init"]) == 0 and snapshot("work") == once and language_for(Path("work/skills")) == language
    assert main(["reset", "1"]) == 0 and "# 换一个试试" in Sheet().texts()[0]


def test_a_copy_of_a_chinese_hand_out_is_chinese(capsys):
    assert main(["init", "--course", "handout"]) == 0 and main(["status"]) == 0
    said = capsys.readouterr().out
    assert Sheet().cell("把一个数加倍") and "加倍" in said and "Go on with" not in said and "working copy" not in said


def test_a_course_without_the_edition_says_so(capsys):
    shutil.rmtree("course/notebooks/zh")
    assert main(["init", "--course", "course", "--lang", "zh"]) == 0
    assert Sheet().cell("Double a number") and "英文" in capsys.readouterr().out


def test_one_class_may_hand_in_both_editions_of_a_stock_lesson():
    name = pick(source_paths(stock_course()), 4).stem + ".ipynb"
    for learner, folder in [("en", ""), ("zh", "zh")]:
        Path("class", learner).mkdir(parents=True)
        content = json.loads((stock_course() / "notebooks" / folder / name).read_bytes())
        with Sheet(f"class/{learner}/{name}", content) as sheet:
            sheet.cell("def mechanisms")["source"] = "def mechanisms():\n    return {}"
            sheet.cell("def delegation")["source"] = (
                "def delegation(p, q, label):\n    return f'读{p}。{q}以“{label}”开头。'"
            )
    assert main(["grade", "class", "--out", "marks.csv"]) == 0
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    marks = {learner: [row["status"] for row in rows if row["learner"] == learner] for learner in ("en", "zh")}
    assert marks["en"] == marks["zh"] == ["passed", "not yet", "failed", "not yet"]


def test_feedback_is_in_the_language_that_was_handed_in():
    for learner, folder in [("en", ""), ("zh", "zh")]:
        Path("class", learner).mkdir(parents=True)
        content = json.loads(Path("course/notebooks", folder, "01_a.ipynb").read_bytes())
        with Sheet(f"class/{learner}/01_a.ipynb", content) as sheet:
            sheet.cell("def double")["source"] = "def double(n):\n    return n * n"
    assert main(["grade", "class", "--course", "course", "--out", "marks.csv", "--feedback", "pages"]) == 0
    assert Path("marks.csv").read_text("utf-8-sig").count("failed,0,1,You returned 9 for three.") == 1
    english, chinese = (Path(f"pages/{learner}.html").read_text("utf-8") for learner in ("en", "zh"))
    assert "You returned 9" in english and "你返回了 9" in chinese and "Your answer" not in chinese
