"""What holds for every lesson. nbval runs the handed-out notebooks themselves."""

import ast
import json
import re
from itertools import takewhile

import pytest

import lessonlib
from lessonlib.authoring.source import source_paths
from lessonlib.locations import stock_course
from lessonlib.messages.models import AS_OF
from lessonlib.views.wording.advice import ADVICE
from tests.helpers.lesson_runner import Session, starts_pytest, stock_lesson
from tests.helpers.loopback import serving
from tests.helpers.support import lessonlib as command
from tests.helpers.support import nbval

NOTEBOOKS = stock_course() / "notebooks"
SOURCES = source_paths(stock_course())


def cells_with(setting, source):
    """With this setting on the marked line. The checks are left out, since they make clients of their own."""
    cells = (cell.text for cell in stock_lesson(source.stem).code if cell.kind != "check")
    return [text.replace("client = connect()  #", f"client = connect({setting})  #") for text in cells]


@pytest.mark.parametrize("edition", ["", "zh"])
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem[:2])
def test_the_handed_out_notebook(source, edition):
    lesson, path = stock_lesson(source.stem), NOTEBOOKS / edition / f"{source.stem}.ipynb"
    raw = path.read_text(encoding="utf-8")
    cells = [cell for cell in json.loads(raw)["cells"] if cell["cell_type"] == "code"]
    assert path.stat().st_size <= 400_000
    # nbval passes a cell that has no execution count, or an unknown magic, without comparing it.
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(lesson.code) + 1))
    trees = [ast.parse("".join(cell["source"])) for cell in cells]
    imports = [
        node
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and "lessonlib" in node.module
    ]
    assert all(
        node.module == "lessonlib" and {alias.name for alias in node.names} <= set(lessonlib.__all__)
        for node in imports
    )
    outputs = [output for cell in cells for output in cell["outputs"]]
    verdicts = [
        output["metadata"]["lessonlib"]["status"] for output in outputs if "lessonlib" in output.get("metadata", {})
    ]
    assert verdicts == ["not yet"] * len(lesson.exercises)
    assert all("text" in output or "text/plain" in output["data"] for output in outputs)
    assert not re.search(r"BEGIN SOLUTION|WRONG ANSWER|/tmp/|site-packages|widget-view", raw)
    visible = [line for cell in cells if "jupyter" not in cell["metadata"] for line in cell["source"]]
    assert [line for line in visible if len(line.rstrip()) > 104] == []
    for link in re.findall(r"\]\((\w+\.ipynb)\)", raw):
        assert (path.parent / link).exists(), link


@pytest.mark.parametrize("source", SOURCES[1:], ids=lambda path: path.stem[:2])
def test_each_lesson_has_its_parts(source):
    lesson = stock_lesson(source.stem)
    text = "\n".join(cell.text for cell in lesson.cells)
    assert len(lesson.exercises) >= 3 and text.count("change this line to connect(live=True)") == 1
    assert all(part in text for part in ("predict(", "## Takeaways", "In real products", "2026"))
    assert f"({source.stem}.ipynb)" in SOURCES[0].read_text(encoding="utf-8")


@pytest.mark.parametrize("source", SOURCES[1:], ids=lambda path: path.stem[:2])
def test_changing_the_one_marked_line_makes_a_lesson_live(source, monkeypatch):
    session = Session()
    with serving() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sample")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        for text in takewhile(lambda _: not server.seen, cells_with("live=True", source)):
            session.run(text)
    assert server.seen


@pytest.mark.parametrize("source", SOURCES[1:], ids=lambda path: path.stem[:2])
def test_a_lesson_runs_to_its_end_on_a_model_that_thinks(source):
    session = Session()
    shown = [session.run(text) for text in cells_with('model="claude-opus-5-6"', source) if not starts_pytest(text)]
    assert session.variables["client"].model == "claude-opus-5-6" and "⚠" not in "".join(shown)


def test_a_price_that_a_lesson_dates_by_hand_has_the_tables_date():
    text = "".join(source.read_text(encoding="utf-8") for source in SOURCES)
    assert set(re.findall(r"prices of (\d[\d-]+)", text)) == {str(AS_OF)}


def test_findings_link_to_lessons_that_exist():
    assert {advice.lesson for advice in ADVICE.values()} <= {source.stem for source in SOURCES}


def words_shown(cell):
    return [
        word
        for output in cell["outputs"]
        for word in "".join(output.get("text") or output["data"]["text/plain"]).split()
    ]


def test_the_notebooks_are_fresh_and_show_the_same_each_time_when_solved(tmp_path):
    """nbval runs the learner's notebooks. A solved one differs only in its answers, so one stands for them there."""
    done = command("build", "--check", "--solved", tmp_path)
    assert done.returncode == 0, done.stdout
    for source in SOURCES[1:]:  # the start page reads the folder that it is in
        lesson, raw = stock_lesson(source.stem), (tmp_path / f"{source.stem}.ipynb").read_text(encoding="utf-8")
        assert raw.count('"status": "passed"') == len(lesson.exercises)
        built = [words_shown(cell) for cell in json.loads(raw)["cells"] if cell["cell_type"] == "code"]
        assert [shown.split() for shown in Session().run_all(lesson.code)] == built, source.stem
    done = nbval(tmp_path, "-q", "03_load_skill_round_trip.ipynb")
    assert done.returncode == 0, done.stdout[-4000:]
