"""Mistakes in the instructor's own marks."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.errors import UserError
from lessonlib.grading.layouts import Person
from lessonlib.grading.learners import Learner
from lessonlib.grading.overrides import read_overrides
from lessonlib.grading.submissions import Course
from tests.helpers.classroom import LESSON, make_course

HEADINGS = "learner,exercise,points,comment\n"
WIDER = "learner,exercise,points,comment,max_points,lesson\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    course = Course(make_course(tmp_path_factory.mktemp("course")))

    def read(text):
        (path := course.folder / "mine.csv").write_text(text, encoding="utf-8")
        return read_overrides(path, [Learner(Person(name), [], label=name) for name in ("ann", "bo")], course, [LESSON])

    return read


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("name,mark\nann,1", "needs the headings"),
        (HEADINGS + "anne,price,1,", "line 2: “anne” fits nobody"),
        (HEADINGS + "ann,prise,1,", "meant to be price"),
        (HEADINGS + "ann,price,10,", "worth 0 to 1"),
        (HEADINGS + "ann,price,-1,", "worth 0 to 1"),
        (HEADINGS + "ann,price,nan,", "no number"),
        (HEADINGS + 'ann,price,1,"Two\nlines."\nann,shout,9,', "line 4: shout is worth"),
        (HEADINGS + "ann,,1,", "Name an exercise"),
        (HEADINGS + "ann,price,1,\nAnn,Price,0,", "line 3: ann has a row for price already"),
        (f"{WIDER}ann,essay,30,,,\nbo,essay,3,,5,", "line 2: essay is worth 0 to 5"),
        (f"{WIDER}ann,essay,3,,5,\nbo,essay,3,,10,", "line 3: An earlier row says that essay is worth 5"),
        (f"{WIDER}ann,essay,3,,5,1\nbo,essay,3,,5,", "line 3: Give the lesson of essay in all of its rows"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, overrides, words):
    with pytest.raises(UserError, match=words):
        read(overrides)


@pytest.mark.parametrize(("typed", "points"), [("0", 0), ("", None), ('"1,5"', 1.5), ("\uff11\uff0e\uff15", 1.5)])
def test_points_are_read_as_people_type_them(read, typed, points):
    assert [each.points for each in read(f"{HEADINGS}ann,shout,{typed},Neat.")] == [points]


@given(
    st.lists(st.sampled_from(["ann,price,", "ann", "essay", "1", "0.5", "inf", *',;"\n -']), max_size=8).map("".join)
)
def test_any_overrides_are_read_or_refused(read, text):
    with suppress(UserError):
        for each in read(HEADINGS + text):
            assert each.question.exercise != "price" or 0 <= (each.points or 0) <= 1
