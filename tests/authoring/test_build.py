import json
import re
import shutil
import subprocess
import sys

import pytest

from lessonlib.locations import stock_course
from tests.helpers.support import lessonlib, nbval

RIGHT_BUT_FAILS = "### RIGHT ANSWER: silent\nlabelled_system = str\n\n# %%\n### WRONG ANSWER: a fixed label\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    assert lessonlib("new", "01_sample", "--course", course).returncode == 0
    done = lessonlib("build", "--course", course, "--solved", course / "solved", "--handout", course / "handout")
    assert done.returncode == 0, done.stdout
    return course


def test_no_solution_or_wrong_answer_is_handed_out(built):
    secrets = (b'with \\"{label}', b'with \\"Ahoy', b'with "{label}', b"SOLUTION", b"WRONG")
    for path in [built / "notebooks" / "01_sample.ipynb", *(built / "handout").rglob("*")]:
        assert path.is_dir() or not any(secret in path.read_bytes() for secret in secrets), path
    assert secrets[0] in (built / "solved" / "01_sample.ipynb").read_bytes()
    code = "from lessonlib import solution; solution('03', 'loader')"
    assert "without solutions" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=built / "handout", text=True
    )


def test_solved_notebooks_carry_nbgraders_metadata(built):
    cells = json.loads((built / "solved" / "01_sample.ipynb").read_bytes())["cells"]
    answer, check = (cell for cell in cells if "nbgrader" in cell["metadata"])
    assert answer["metadata"]["nbgrader"]["solution"] and "### BEGIN SOLUTION" in "".join(answer["source"])
    assert check["metadata"]["nbgrader"].items() >= {"grade": True, "locked": True, "points": 1}.items()


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("Open with", "Start with", ["--check"], "01_sample.ipynb: stale"),
        ("show(run)", "show(run)\n1 / 0", [], r"01_sample.py:15: This cell raises: ZeroDivisionError"),
        ("show(run)", "import os\nos._exit(1)", [], "This cell kills the kernel"),
        ('with "{label}"', 'with "{label[1:]}"', [], "The solution fails label"),
        ("### WRONG ANSWER: a fixed label\n", RIGHT_BUT_FAILS, [], "The right answer “silent” should pass label"),
        ("EXPECT: Use the", "EXPECT: Lose the", [], "The wrong answer “a fixed label” should fail"),
        (
            "    for label in [",
            "    assert 'NotImplementedError' not in labelled_system.__code__.co_names\n    for label in [",
            [],
            'should say "not yet"',
        ),
    ],
    ids=["stale", "raises", "exits", "solution", "right answer", "wrong answer", "stub"],
)
def test_a_fault_is_found_and_the_notebook_is_left_as_it_was(built, tmp_path, old, new, flags, message):
    shutil.copytree(built / "notebooks", tmp_path / "notebooks")
    source, notebook = tmp_path / "notebooks/source/01_sample.py", tmp_path / "notebooks/01_sample.ipynb"
    text, before = source.read_text(encoding="utf-8"), notebook.read_bytes()
    assert old in text
    source.write_text(text.replace(old, new), encoding="utf-8")
    done = lessonlib("build", "1", "--course", tmp_path, *flags)
    assert done.returncode == 1 and re.search(message, done.stdout), done.stdout
    assert notebook.read_bytes() == before


def test_solutions_are_never_written_over_learners_notebooks(built):
    for folder in ("handout", "notebooks"):
        assert lessonlib("build", "--course", built, "--solved", built / folder).returncode == 2
    assert lessonlib("new", "01_sample", "--course", built).returncode == 2


def test_changing_a_description_makes_nbval_fail_on_lesson_03(tmp_path):
    assert lessonlib("init", tmp_path).returncode == 0
    shutil.copy(next(stock_course().glob("notebooks/03*.ipynb")), tmp_path)  # a working copy has no outputs to compare
    skill = tmp_path / "skills/output-check/SKILL.md"
    skill.write_text(skill.read_text(encoding="utf-8").replace("right result", "right answer"), encoding="utf-8")
    done = nbval(tmp_path, "-x", *tmp_path.glob("03*.ipynb"))
    assert done.returncode == 1 and "Cell outputs differ" in done.stdout


def build_edited(built, folder, edit):
    text = (built / "notebooks/source/01_sample.py").read_text(encoding="utf-8")
    (folder / "notebooks/source").mkdir(parents=True, exist_ok=True)
    (folder / "notebooks/source/01_sample.py").write_text(edit(text), encoding="utf-8")
    return lessonlib("build", "--course", folder)


def test_one_build_names_every_sample_answer_that_no_longer_fits(built, tmp_path):
    bodies = {"alpha": "labelled_system = str", "bravo": "1 / 0", "charlie": "labelled_system = repr"}
    stale = "".join(
        f"\n# %%\n### WRONG ANSWER: {name}\n### EXPECT: old words\n{code}\n" for name, code in bodies.items()
    )
    done = build_edited(built, tmp_path, lambda text: text + stale)
    assert done.returncode == 1 and re.findall(r"answer “(\w+)”", done.stdout) == list(bodies)
    assert "but gets: failed." in done.stdout and "Nothing was written" in done.stdout.splitlines()[-1]


def test_a_lesson_needs_no_sample_answer_and_is_built_among_its_files(built, tmp_path):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/books.csv").write_text("Dune")
    (tmp_path / "notebooks/shelf.py").write_text("rows = 7")
    prose = "# %% [markdown]\n# See [the books](books.csv) and [the shelf](shelf.py).\n\n"
    code = '# %%\nimport os, shelf\nprint(open("books.csv").read(), shelf.rows, os.path.isdir("data/project"))'
    done = build_edited(built, tmp_path, lambda text: text.partition("# %%\n### WRONG")[0] + prose + code)
    assert done.returncode == 0 and "Dune 7 True" in (tmp_path / "notebooks/01_sample.ipynb").read_text("utf-8")


def test_a_check_that_shares_a_variable_unannounced_is_told_to_declare_it(built, tmp_path):
    done = build_edited(
        built, tmp_path, lambda text: text.replace("def labelled_system(label)", "def labelled_system(_)")
    )
    assert done.returncode == 1 and "declare it global" in done.stdout


def test_no_handout_is_written_from_a_lesson_that_fails(built, tmp_path):
    shutil.copytree(built / "notebooks", tmp_path / "course/notebooks")
    source = tmp_path / "course/notebooks/source/01_sample.py"
    source.write_bytes(source.read_bytes().replace(b"show(run)", b"1 / 0"))
    done = lessonlib("build", "--course", tmp_path / "course", "--handout", tmp_path / "handout")
    assert done.returncode == 1 and "Nothing was written to" in done.stdout and not (tmp_path / "handout").exists()
