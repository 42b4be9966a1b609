"""Class lists as people save them, and who on them is who."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.errors import UserError
from lessonlib.grading.layouts import Person
from lessonlib.grading.roster import read_roster


@pytest.fixture
def roster_of(tmp_path):
    def read(content):
        (tmp_path / "r.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(tmp_path / "r.csv")

    return read


def lines(roster, *people, layout=""):
    matched = roster.match(list(people), layout)
    return [matched[person].line if person in matched else None for person in people]


@pytest.mark.parametrize(
    "content",
    [
        "name,id\nZoë Lee,77\nBo Wu,78".encode("utf-8-sig"),
        "sep=;\r\nLast name;First name;Student ID\r\nLee;Zoë;77.0\r\n;;\r\nWu;Bo;78\r\n",
        '"Last Name"\t"First Name"\t"Username"\n"Lee"\t"Zoë"\t"77"\nWu\tBo\t78'.encode("utf-16"),
        'Student,ID,HW (5)\n    Points Possible,,7\n"Lee, Zoë",77,78\n"Wu, Bo",78,77\n"Student, Test",79,',
        "Identifier,Full name,Grade\nParticipant 77,Zoe\u0308 Lee,\nParticipant 78,Bo Wu,",
        "Course,Agents\nID,CS101\n\nName,ID\nZoë Lee,77\nName,ID\nBo Wu,78",
        "Lee, Zoë\n\nBo Wu\n",
        "Student,Section\nZoë Lee,A\nBo Wu,B",
        "Name\rLee, Zoë\rBo Wu",
    ],
)
def test_a_roster_is_read_as_people_save_it(roster_of, content):
    roster = roster_of(content)
    assert len(roster.people) == 2
    for person in [Person("Zoë Lee", "78"), Person("leezoe", "5"), Person("zoe_lee")]:
        assert roster.match([person, Person("Cy", "77")]) == {person: roster.people[0]}
    assert not roster.people[0].ids or roster.fitting(Person("77")) == roster.people[:1]


@pytest.mark.parametrize("text", ["ann\nstudent\nbob", "student\nann\nbob", "username\nann\nbob\nstudent"])
def test_a_username_that_could_be_a_heading_loses_nobody(roster_of, text):
    assert {each.name or each.ids[0] for each in roster_of(text).people} == {"ann", "bob", "student"}


def test_where_most_rows_lack_an_id_they_are_all_people(roster_of):
    assert not roster_of("name,email\nAnn,\nBo,\nCy,cy@x.invalid").incomplete
    assert not roster_of("ann\nbo\ns1234").incomplete


@pytest.mark.parametrize(("listed", "handed_in"), [("王芳", "芳 王"), ("芳 王", "王芳"), ("王, 芳", "芳 王")])
def test_a_chinese_name_matches_in_either_order(roster_of, listed, handed_in):
    assert lines(roster_of(f"姓名\n{listed}\n王方"), Person(handed_in, "5501"), layout="Moodle") == [2]


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("Canvas", 'Student,ID,SIS Login ID,Section\n"Lee, Ann",12,11,A\n"Lee, Ann",11,13,A'),
        ("Canvas", 'SIS USER ID, STUDENT , ID\n11,"Lee, Ann",12\n13,"Lee, Ann",11\n,Points Possible,'),
        ("Moodle", "Identifier,Full name,ID number\nParticipant 12,Ann Lee,11\nParticipant 11,Ann Lee,13"),
    ],
)
def test_a_platforms_own_export_is_matched_by_its_id_alone(roster_of, layout, text):
    people = Person("Ann Lee", "11"), Person("Ann Married", "12"), Person("Ann Lee", "13")
    assert lines(roster_of(text), *people, layout=layout) == [3, 2, None]


def test_student_numbers_are_not_taken_for_a_platforms_ids(roster_of):
    roster = roster_of("Student,ID,Section\nAnn Lee,12,A\nBo Wu,11,A")
    assert lines(roster, Person("leeann", "11"), Person("wubo", "12"), layout="Canvas") == [2, 3]


def test_two_people_of_one_name_need_their_ids(roster_of):
    roster = roster_of("name,id,email\nAnn Lee,1,al@x.invalid\nAnn Lee,2,al2@x.invalid\nBo,3,")
    assert lines(roster, Person("leeann", "2"), Person("jupyter-al")) == [3, 2]
    for people, words in [([Person("Ann Lee", "9")], "line 2 and 3"), ([Person("Bo", n) for n in "89"], "both fit")]:
        with pytest.raises(UserError, match=words):
            roster.match(people)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"PK\3\4\0", "CSV UTF-8"),
        ("name\nAna Conceição\n".encode("cp1252"), "CSV UTF-8"),
        ("name\n王芳\n".encode("gbk"), "CSV UTF-8"),
        ("a;b\nc;d", "heading"),
        ("ID,CS101\nName,Section\nAnn,A", "line 1 or line 2"),
        ("name\n", "nobody"),
        ('name,id\n"a,1\nb,2', "quote"),
        ("name,id\nLee, Ann,1", "line 2 has more cells"),
    ],
)
def test_a_roster_that_cannot_be_read_says_why(roster_of, content, words):
    with pytest.raises(UserError, match=words):
        roster_of(content)


@given(st.lists(st.sampled_from(["name", "id", "first", "Zoë", "7", *',;\t"\r\n @\0']), max_size=14).map("".join))
def test_any_roster_is_read_or_refused(roster_of, text):
    with suppress(UserError):
        assert all(each.name or each.ids for each in roster_of(text).people)
