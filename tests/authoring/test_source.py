import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.source import read_lesson

SOURCE = """# %%
def double(n):
    ### BEGIN SOLUTION
    return 2 * n
    ### END SOLUTION

# %%
with check("double", points=2):
    assert double(2) == 4, "Twice."

# %%
### WRONG ANSWER: adds
### EXPECT: Twice
def double(n):
    return n + 1
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "01_a.py").write_bytes(text.encode(encoding))
    return read_lesson(tmp_path / "01_a.py")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SOURCE, "utf-8"),
        (SOURCE.replace("\n", "\r\n"), "utf-8-sig"),
        (SOURCE.replace("### BEGIN SOLUTION", "#begin solution"), "utf-8"),
    ],
)
def test_the_stub_replaces_the_solution(tmp_path, text, encoding):
    [exercise] = read(tmp_path, text, encoding).exercises
    assert (
        exercise.answers[0].stub == "def double(n):\n    # Your code here (about 1 line)\n    raise NotImplementedError"
    )
    assert (exercise.name, exercise.points, exercise.check.line, exercise.samples[0].expected) == (
        "double",
        2,
        8,
        "Twice",
    )


def test_a_solution_outside_a_function_becomes_blanks(tmp_path):
    text = (
        "# %%\n### BEGIN SOLUTION\na, b = 1, 2\ndef f(): pass\n### END SOLUTION\n"
        + SOURCE[SOURCE.index("\n# %%\nwith") :]
    )
    assert read(tmp_path, text).exercises[0].answers[0].stub.splitlines()[1:] == ["f = ...", "a = ...", "b = ..."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOURCE.replace("    ### END SOLUTION\n", ""), ":3: BEGIN SOLUTION is never closed"),
        (SOURCE.replace("    ### BEGIN SOLUTION\n", ""), ":4: END SOLUTION closes nothing"),
        (SOURCE + "\n" + SOURCE, ":24: The exercise name 'double' is already used on line 8"),
        (SOURCE.replace('"double", ', "name, "), ":8: Begin a check"),
        (SOURCE.replace("### EXPECT: Twice\n", ""), ":12: A wrong answer needs"),
        (SOURCE.replace("WRONG ANSWER", "WRONG"), ":12: A wrong answer needs"),
        (SOURCE.replace("\n# %%\nwith", "\nwith"), ":2: Give each solution"),
        (SOURCE[: SOURCE.index("# %%\nwith")], ":2: This solution has no check"),
        ("# %% [markdown]\n# ### BEGIN SOLUTION\n# 42\n", ":2: A marker stands in a text cell"),
    ],
    ids=range(9),
)
def test_a_mistake_names_its_file_and_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=re.escape(f"01_a.py{message}")):
        read(tmp_path, text)


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14), st.booleans()), max_size=3))
def test_shuffled_lines_are_read_or_refused_with_a_line_number(tmp_path, moves):
    lines = SOURCE.splitlines()
    for source, target, copy in moves:
        lines.insert(target, lines[source] if copy else lines.pop(source))
    try:
        assert not any("SOLUTION" in (cell.stub or cell.text) for cell in read(tmp_path, "\n".join(lines)).cells)
    except ValueError as error:
        assert re.match(r"01_a\.py:\d+: ", str(error))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('"double it"', "'double it' cannot name an exercise"),
        ('"加倍？"', "'加倍？' cannot name an exercise"),
        ("1", "1 cannot name an exercise"),
        ('"double", points="2"', "points is '2'. Give a number"),
        ('"double", -1', "points is -1. Give a number"),
        ('"double", point=2', "check() takes a name and points, but not point."),
    ],
)
def test_a_bad_name_or_points_is_named(tmp_path, call, message):
    with pytest.raises(ValueError, match=re.escape(f"01_a.py:8: {message}")):
        read(tmp_path, SOURCE.replace('"double", points=2', call))


@pytest.mark.parametrize(
    "label", ["Hint:", "**Hint:**", "**Hint**:", "*hint:*", "__Hint 2:__", "> **Hint.**", "### Hint\n#", "提示："]
)
def test_a_hint_is_folded_however_it_is_labelled(tmp_path, label):
    lesson = read(tmp_path, f"{SOURCE}\n# %% [markdown]\n# {label} add it.\n\n# %% [markdown]\n# Hints help.\n")
    hint, prose = json.loads(notebook(lesson, "handout", {}))["cells"][-2:]
    assert "".join(hint["source"]) == "<details><summary>Hint</summary>\n\nAdd it.\n\n</details>"
    assert prose["source"] == ["Hints help."]


@pytest.mark.parametrize(
    "label", ["### Right answer: sum", "## RIGHT ANSWER", "# RIGHT ANSWER 2: sum", "# also fine\n### RIGHT ANSWER: sum"]
)
def test_a_right_answer_is_kept_back_however_it_is_labelled(tmp_path, label):
    lesson = read(tmp_path, f"{SOURCE}\n# %%\n{label}\ndouble = lambda n: n + n\n")
    assert lesson.exercises[0].samples[-1].cell.kind == "right" and "n + n" not in notebook(lesson, "handout", {})


def with_answers(tmp_path, answers):
    (tmp_path / "answers").mkdir()
    (tmp_path / "answers/01_a.py").write_text(answers, encoding="utf-8")
    return read(tmp_path, SOURCE)


def test_sample_answers_stand_in_the_source_or_in_a_file_of_their_own(tmp_path):
    lesson = with_answers(tmp_path, "# %% [markdown]\n# ## double\n\n# %%\n### RIGHT ANSWER: sum\ndouble = sum\n")
    samples = [(each.name, each.cell.file, each.cell.line) for each in lesson.exercises[0].samples]
    assert samples == [("adds", "01_a.py", 12), ("sum", "answers/01_a.py", 5)]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("# %% [markdown]\n# ## triple\n", ":2: The lesson has no exercise triple. It has: double."),
        ("# %%\n### RIGHT ANSWER: sum\n", ":2: Name this answer's exercise"),
        ("# %% [markdown]\n# ## double\n\n# %%\ndouble = sum\n", ":5: A wrong answer needs"),
    ],
)
def test_a_mistake_among_the_sample_answers_is_named(tmp_path, answers, message):
    with pytest.raises(ValueError, match=re.escape(f"answers/01_a.py{message}")):
        with_answers(tmp_path, answers)


@pytest.mark.parametrize("form", ["learner", "solved", "handout"])
def test_an_instructors_cell_metadata_is_kept(tmp_path, form):
    lesson = read(tmp_path, SOURCE.replace("# %%\nwith", '# %% tags=["hard"] editable=false\nwith'))
    metadata = json.loads(notebook(lesson, form, {}))["cells"][1]["metadata"]
    assert metadata.items() >= {"tags": ["hard"], "editable": False, "jupyter": {"source_hidden": True}}.items()
