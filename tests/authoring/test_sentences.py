"""Putting a translation into a cell changes its words, and nothing else."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.authoring.sentences import in_code, in_prose, reworded
from lessonlib.authoring.source import read_lesson, source_paths
from lessonlib.locations import stock_course

AWKWARD = st.lists(st.sampled_from([*"\"'\\\n\t{}%#，。汉 x", '"""', "word ", "长" * 60]), max_size=12).map("".join)
FORMS = ['"Two words"', "'Two words'", '(\n    "Two "  # why\n    "words"\n)', '"""Two\nwords"""', 'r"Two\\d words"']


def value_of(source, **names):
    exec(source, names)
    return names["said"]


@given(AWKWARD, st.sampled_from(FORMS))
def test_any_translation_of_a_string_is_that_string(translation, form):
    source = f"名 = '字'; said = {form}"
    assert value_of(reworded(source, in_code(source), lambda _: translation)) == translation


@given(AWKWARD, AWKWARD, st.sampled_from(["", "\n    "]))
def test_an_f_strings_fields_keep_their_expressions_in_any_order(before, after, gap):
    source = f"""said = (f"Paid {{row['amount']:,}} " {gap}f"to {{name}}, {{{{sic}}}}.")"""
    [sentence] = in_code(source)
    assert sentence.text == "Paid {1} to {name}, {{sic}}."
    first, last = (text.replace("{", "{{").replace("}", "}}") for text in (before, after))
    translated = reworded(source, [sentence], lambda _: f"{first}{{name}}{{1}}{last}")
    assert value_of(translated, row={"amount": 1200}, name="Bo") == f"{before}Bo1,200{after}"


@pytest.mark.parametrize("source", source_paths(stock_course()), ids=lambda path: path.stem[:2])
def test_writing_each_sentence_back_leaves_the_code_as_it_was(source):
    for cell in read_lesson(source).code:
        text = cell.text
        for sentence in reversed(in_code(text)):
            text = text[: sentence.start] + sentence.write(sentence.text) + text[sentence.end :]
        assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(cell.text))


def test_what_counts_as_a_sentence():
    code = '### BEGIN SOLUTION\nrow = {"size": "Two words"}  # a remark\n'
    found = [(sentence.text, sentence.context is None) for sentence in in_code(code)]
    assert found == [("size", False), ("Two words", True), ("a remark", True)]
    assert in_code("%time run('Two words')") == []
    prose = "# A title\n\n|---|\n```python\nprint(it)\n```\n  - An item"
    assert [sentence.text for sentence in in_prose(prose)] == ["# A title", "- An item"]
