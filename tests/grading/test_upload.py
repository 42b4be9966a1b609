"""Marks by hand, and the file that goes back to the platform."""

import csv

import pytest

from lessonlib.grading import marking
from tests.helpers.classroom import LESSON, RIGHT, Copy, NoKernel, grade, lay_out, make_course, rows_of

FILE = f"{LESSON}.ipynb"
HEADINGS = "learner,exercise,points,comment\n"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (44),Lesson 1 (45),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,7.00,(read only)
"Lee, Ann",11,s1,al,A,4,,80
"Wu, Bo",12,s2,bw,A,5,,100
"Nil, Zoë",13,s3,zn,B,3,,60
"Student, Test",14,,0a1b,A,,,
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum grade,Last modified (grade),Feedback comments
"Participant 11","芳 王",wf@x.invalid,Submitted,,10.00,-,
"Participant 12","Bo Wu",bw@x.invalid,"No submission",,10.00,"Monday, 4 January 2027, 9:00 AM",
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def run(course, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options, **texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
            options += (f"--{name}", f"{name}.csv")
        return grade(lay_out(tmp_path / "pile.zip", files), "--course", course, *options)

    return run


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_from_canvas_and_back_with_a_doubt_settled_by_hand(course, run, tmp_path):
    files = {
        f"leeann_11_901_{FILE}": Copy(course, **RIGHT),
        f"wubo_LATE_12_902_{FILE}": Copy(course, price=RIGHT["price"]).saved_as_passed("shout"),
    }
    options = ["--upload", "up.csv", "--column", "Lesson 1", "--gradebook", "book.csv", "--feedback", "pages"]
    done = run(files, *options, roster=CANVAS)
    assert table("up.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lesson 1 (45)"],
        ["Points Possible", "", "", "", "", "7.00"],
        ["Lee, Ann", "11", "s1", "al", "A", "7"],
        ["Wu, Bo", "12", "s2", "bw", "A", ""],
        ["Nil, Zoë", "13", "s3", "zn", "B", ""],
    ]
    assert done.status == 1 and "wubo, whose mark is in doubt" in done.said and "Test" not in done.said
    assert "Nil, Zoë, who handed in nothing" in done.said

    overrides = HEADINGS + 'Bo Wu,shout,"1,5",Run the cells <in order>.\n11,essay,3,Clear.\nal,price,,Neat.\n'
    for _ in range(2):
        done = run(files, *options, roster=CANVAS, overrides=overrides)
        assert done.status == 0 and [row[-1] for row in table("up.csv")[2:]] == ["10", "2.5", ""]
    assert done.marks["wubo", "shout"][0] == "by hand" and done.marks["leeann", "price"] == ("passed", "Neat.")
    assert "wubo has no mark by hand for essay" in done.said
    ann = rows_of(tmp_path / "book.csv")[1]
    assert (ann["total"], ann["essay"], ann["comments"]) == ("10", "3", "price: Neat.\nessay: Clear.")
    page = (tmp_path / "pages/wubo_12.html").read_text("utf-8")
    assert "1.5 of 2 points" in page and "Run the cells &lt;in order&gt;." in page and "nan" not in page
    assert (tmp_path / "overrides.csv").read_text("utf-8") == overrides


def test_moodles_worksheet_gets_its_grades(course, run):
    files = {f"芳 王_11_assignsubmission_file/{FILE}": Copy(course, **RIGHT)}
    assert "--column Grade" in run(files, "--upload", "up.csv", "--column", "Total", roster=MOODLE).said
    done = run(files, "--upload", "up.csv", "--column", "grade", roster=MOODLE)
    assert table("up.csv") == [
        ["Identifier", "Full name", "Email address", "Last modified (grade)", "Grade"],
        ["Participant 11", "芳 王", "wf@x.invalid", "-", "7"],
        ["Participant 12", "Bo Wu", "bw@x.invalid", "Monday, 4 January 2027, 9:00 AM", ""],
    ]
    assert done.status == 0 and "out of 7, but the assignment is worth 10.00" in done.said


def test_canvass_test_student_is_passed_over_and_a_wrong_lesson_is_named(course, run, monkeypatch):
    monkeypatch.setattr(marking, "Kernel", NoKernel)
    files = {f"leeann_11_901_{FILE}": Copy(course), f"studenttest_14_902_{FILE}": Copy(course)}
    files["wubo_12_903_02_other.ipynb"] = Copy(course, "02_other")
    done = run(files, "--lesson", "1", "--upload", "up.csv", "--column", "Lesson 1", roster=CANVAS)
    assert done.status == 0 and set(done.points) == {"leeann", "wubo", "Nil, Zoë"}
    assert "wubo, who handed in only other lessons" in done.said and "folder: studenttest_14" in done.said


def test_a_new_column_a_penalty_a_stranger_and_marks_for_someone_absent(course, run, monkeypatch):
    monkeypatch.setattr(marking, "Kernel", NoKernel)
    files = {f"leeann_11_901_{FILE}": Copy(course), f"new_99_902_{FILE}": Copy(course)}
    rows = [
        "learner;lesson;exercise;points;max_points;comment",
        "11;;late;-1;0",
        "11;1;price;1",
        "13;1;oral;2;3",
        "11;2;half;1",
    ]
    done = run(files, "--upload", "up.csv", "--column", "HW", roster=CANVAS, overrides="\n".join(rows))
    assert [row[-1] for row in table("up.csv")] == ["HW", "10", "0", "", "2"]
    assert done.status == 1 and "Left out of the upload: new" in done.said and "no column HW" in done.said
    assert "Passed over line 5" in done.said


@pytest.mark.parametrize(
    "roster",
    [
        "name,id\nAnn,7\nBo,\nCy,9\nDi,10\nTotal,",
        "id,name\n7,Ann\n8,Bo\n9,Cy\n10,Di\nTotal,",
    ],
)
def test_a_row_that_lacks_what_the_others_have_is_a_person_only_if_they_handed_in(course, run, monkeypatch, roster):
    monkeypatch.setattr(marking, "Kernel", NoKernel)
    files = {f"{name}/{FILE}": Copy(course) for name in ("ann", "bo")}
    done = run(files, "--upload", "up.csv", "--column", "HW", roster=roster)
    assert (done.status, set(done.points)) == (0, {"ann", "bo", "Cy", "Di"})
    assert done.said.count("Passed over line") == 1 and "line 6 of the roster, Total" in done.said
    assert [row[-1] for row in table("up.csv")] == ["HW", "0", "0", "", ""]
