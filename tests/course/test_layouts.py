"""Whose file is whose, in each platform's download and on each kind of roster. No notebook is run here."""

import io
import unicodedata
import zipfile
from contextlib import suppress

import pytest
from classroom import LESSON, Copy, grade, lay_out, make_course, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib.grading import files
from lessonlib.grading.layouts import Person
from lessonlib.grading.roster import read_roster
from lessonlib.grading.statements import statements

N = f"{LESSON}.ipynb"
WHEN = "attempt_2027-01-10-12-00-00"
LATER = "attempt_2027-01-11-09-30-00"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def read(course, tmp_path):
    def content(name):
        notebook = Copy(course, "02_other" if "02_other" in name else LESSON)
        if name.endswith(".zip"):
            return zipped({f"work/{N}": notebook, f"__MACOSX/work/._{N}": b"\0"})
        return notebook if ".ipynb" in name or name.endswith(".json") else b"text"

    def run(names, *options, ending="", **more):
        pile = lay_out(tmp_path / f"pile{ending}", {name: content(name) for name in names} | more)
        return grade(pile, "--course", course, *options)

    return run


LAYOUTS = {
    "Moodle": (
        [f"HW1-4711/{who}_assignsubmission_file_/{N}" for who in ("Ann Lee_123", "Ann Lee_124", "李明_125")],
        {"Ann Lee (123)", "Ann Lee (124)", "李明"},
    ),
    "Moodle 4": (
        [
            f"Ann_1_assignsubmission_file/{N}",
            "Ann_1_assignsubmission_onlinetext/a.html",
            "Bo_2_assignsubmission_file/a.zip",
        ],
        {"Ann", "Bo"},
    ),
    "Moodle without folders": (
        [f"Ann_1_assignsubmission_file_{N}", "Bo_2_assignsubmission_file_x_12_34_y.ipynb.json"],
        {"Ann", "Bo"},
    ),
    "Moodle with one learner": ([f"HW/Participant_9_assignsubmission_file/{N}"], {"Participant"}),
    "Canvas": (
        [
            *(f"leeann_123_457_{LESSON}-1.ipynb", "leeann_123_458_02_other.ipynb", f"wubo_LATE_124_459_{N}"),
            *("wubo_124_460_02_other.ipynb", "wubo_125_461_all.zip", "wubo_125_462_02_other.ipynb"),
        ],
        {"leeann", "wubo (124)", "wubo (125)"},
    ),
    "Canvas, anonymous": ([f"anon_aB3x9_45_{N}", f"LATE_anon_77777_46_{N}"], {"anon_aB3x9", "anon_77777"}),
    "Canvas of old": ([f"x/lee_ann_late_123_457_{N}", f"x/李明_124_458_{N}"], {"lee_ann", "李明"}),
    "Blackboard": (
        [f"HW_1_a_lee_{WHEN}_{N}", f"HW_1_a_lee_{LATER}_x.ipynb", f"HW_1_b_lee_{WHEN}_a.zip", f"HW_1_b_lee_{WHEN}.txt"],
        {"a_lee", "b_lee"},
    ),
    "Blackboard, two downloads": (
        [f"HW{n}_{who}_{WHEN}_{name}" for n, name in [(1, N), (2, "02_other.ipynb")] for who in ("ann", "bo")],
        {"ann", "bo"},
    ),
    "Brightspace": (
        [
            f"397-255 - Mary-Ann Li - Sep 24, 2027 926 PM/{N}",
            f"397-255 - Mary-Ann Li - Sep 25, 2027 1101 AM/{N}",
            f"398-255 - Bo Wu- 24 September 2027 2126 - {N}",
            "index.html",
        ],
        {"Mary-Ann Li", "Bo Wu"},
    ),
    "Google Classroom": (
        [f"Ann Lee - {N}", "Ann Lee - 02_other.ipynb", f"{LESSON} - Bo Wu.ipynb", "02_other - Bo Wu.ipynb"],
        {"Ann Lee", "Bo Wu"},
    ),
    "nbgrader": (
        [f"source/ps1/{N}", f"release/ps1/{N}", f"submitted/ann/ps1/{N}", f"submitted/bo/ps1/{N}"],
        {"ann", "bo"},
    ),
    "nbgrader's exchange": ([f"{who}+ps1+2027-01-10 12-00-00 UTC+x/{N}" for who in ("ann", "bo")], {"ann", "bo"}),
    "a hub": (
        [f"home/{who}/work/{name}" for who in ("ann", "bo") for name in (N, f".originals/{N}", "skills/a/SKILL.md")],
        {"ann", "bo"},
    ),
    "one learner": ([f"ann/week 1/{N}", "ann/week 2/02_other.ipynb"], {"ann"}),
    "files and zips": (["ann.ipynb", "bo.zip", "cy.ipynb.txt", "di/a.json", "notes.txt"], {"ann", "bo", "cy", "di"}),
    "folders whose files look like Canvas's": (["ann/hw_1_2_a.ipynb", "bo/hw_1_2_a.ipynb"], {"ann", "bo"}),
    "files that look like Canvas's": (["hw_1_2_a.ipynb", "hw_1_2_b.ipynb"], {"hw_1_2_a", "hw_1_2_b"}),
    "names from a Mac": ([unicodedata.normalize("NFD", f"Zoë/{N}"), f"__MACOSX/Zoë/._{N}", ".DS_Store"], {"Zoë"}),
}


@pytest.mark.parametrize("ending", ["", ".zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_learner_is_found_once(read, layout, ending):
    names, learners = LAYOUTS[layout]
    done = read(names, ending=ending)
    assert (done.status, set(done.points)) == (0, learners), done.said
    assert {row["status"] for row in done.rows} == {"not yet"}
    assert all(name in done.said for name in names if name.endswith(("html", "txt")))


def test_a_zip_may_wrap_the_class_in_a_folder_and_lie_in_one(read, course):
    assert set(read([f"HW1/ann/{N}", f"HW1/bo/{N}"], ending=".zip").points) == {"ann", "bo"}
    assert set(read([], **{"all.zip": zipped({f"HW/{n}.ipynb": Copy(course) for n in "ab"})}).points) == {"a", "b"}


def test_blackboards_receipts_give_names_and_mangled_files(read):
    receipt = "Name: Ann Lee (a_lee)\r\nFiles:\r\n\tOriginal filename: 作业.ipynb\r\n\tFilename: 5f3a.ipynb\r\n"
    done = read(["5f3a.ipynb", f"HW_bo_{WHEN}_{N}"], **{f"HW_a_lee_{WHEN}.txt": receipt.encode()})
    assert (done.status, set(done.points)) == (0, {"Ann Lee", "bo"})


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ([f"HW1/ann/{N}", f"HW1/bo/{N}"], "one learner or a whole class"),
        (["HW1/ann.ipynb", "HW1/bo.ipynb"], "one learner or a whole class"),
        ([f"{group}/{group}{n}/{N}" for group in "ab" for n in "12"], "one learner or a whole class"),
        ([f"HW1/{LESSON}_ann.ipynb", f"HW1/{LESSON}_bo.ipynb"], "one learner or a whole class"),
        ([f"HW1/{LESSON}({n}).ipynb" for n in "123"], "one learner or a whole class"),
        ([N, f"{LESSON}(1).ipynb"], "one learner or two"),
        (["ann.ipynb", "ann (1).ipynb"], "one learner or two"),
        ([N, "02_other.ipynb"], "whose it is"),
        ([f"a_12_34_{N}", f"b_13_35_{N}", "late one.ipynb"], "late one.ipynb is not named as Canvas"),
        ([f"HW{n}/Ann_{n}_assignsubmission_file/{N}" for n in "12"], "several Moodle downloads"),
    ],
)
def test_what_is_ambiguous_is_refused(read, names, words):
    done = read(names)
    assert done.status == 2 and words in done.said


def test_false_zeros_from_names_that_split_a_learner_are_in_doubt(read):
    assert read(["ann_first.ipynb", "ann_second_02_other.ipynb"]).status == 1


def test_learners_whom_the_platform_names_may_each_hand_in_another_lesson(read):
    assert read([f"Ann_1_assignsubmission_file/{N}", "Bo_2_assignsubmission_file/02_other.ipynb"]).status == 0


def test_a_copys_mark_is_no_part_of_a_name(read):
    assert set(read([f"Anne-Marie Roux - Copy of {N}", f"Bo_Copy of Copy of {N}"]).points) == {"Anne-Marie Roux", "Bo"}


@pytest.mark.parametrize(("number", "words"), [("11", "Each has 11 as an id"), ("13", "None has the id 13")])
def test_a_roster_with_ids_is_not_told_to_add_them(tmp_path, number, words):
    (tmp_path / "r.csv").write_text('Student,ID,SIS User ID\n"Zhang, Wei",12,11\n"Zhang, Wei",11,s3')
    with pytest.raises(ValueError, match=words):
        read_roster(tmp_path / "r.csv").match([Person("zhangwei", number)])


@pytest.mark.parametrize(("roster", "learners"), [("ann\nbo", {"ann", "bo"}), ("HW", {"HW"})])
def test_a_roster_settles_which_folders_are_learners(read, tmp_path, roster, learners):
    (tmp_path / "roster").write_text(roster)
    assert set(read([f"HW/ann/{N}", f"HW/bo/{N}"], "--roster", tmp_path / "roster").points) == learners


@pytest.mark.parametrize(("name", "encoding"), [("Zoë", "utf-8"), ("Zoë", "cp437"), ("李明", "gbk")])
def test_a_zip_that_does_not_say_how_its_names_are_encoded(course, tmp_path, name, encoding):
    stand_in = "Q" * len(name.encode(encoding))
    archive = zipped({f"{stand_in}\\{N}": Copy(course)})
    (tmp_path / "a.zip").write_bytes(archive.replace(f"{stand_in}\\".encode(), f"{name}\\".encode(encoding)))
    assert set(grade(tmp_path / "a.zip", "--course", course).points) == {name}


def test_no_name_in_a_zip_leads_out_of_its_folder(tmp_path):
    (scratch := tmp_path / "a/b").mkdir(parents=True)
    archive = lay_out(tmp_path / "z.zip", {"../../x.ipynb": b"1", f"{tmp_path}/y.ipynb": b"2"})
    assert len(files.Unpacker(scratch, set()).files(archive)) == 2
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} - {scratch} == {tmp_path}
    assert not list(tmp_path.rglob("*.ipynb"))


def test_a_zip_past_a_limit_stops_its_learner_or_the_run(read, monkeypatch):
    nest = zipped({})
    for _ in range(6):
        nest = zipped({"a.zip": nest})
    monkeypatch.setattr(files, "MAX_INNER_BYTES", 10_000)
    done = read([f"ann/{N}"], **{"bo/a.zip": zipped({N: b" " * 10_001}), "cy/a.zip": nest})
    assert done.status == 1 and "10,000 bytes" in done.said and "zips deep" in done.said
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 100)
    assert read([f"ann/{N}"], ending=".zip").status == 2


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_reported(tmp_path_factory, damage):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("é/a.ipynb"), b"{}" * 30, zipfile.ZIP_DEFLATED)
    raw = bytearray(buffer.getvalue())
    for place, byte in damage:
        raw[place % len(raw)] = byte
    pile = lay_out(tmp_path_factory.mktemp("pile"), {"ann/a.zip": raw})
    assert files.Unpacker(tmp_path_factory.mktemp("scratch"), set()).files(pile)


ROSTERS = [
    "name,id\nZoë Lee,77\nBo Wu,78".encode("utf-8-sig"),
    "sep=;\r\nLast name;First name;Student ID\r\nLee;Zoë;77.0\r\n;;\r\nWu;Bo;78\r\n".encode("cp1252"),
    '"Last Name"\t"First Name"\t"Username"\n"Lee"\t"Zoë"\t"77"\nWu\tBo\t78'.encode("utf-16"),
    'Student,ID,HW (5)\n    Points Possible,,7\n"Lee, Zoë",77,78\n"Wu, Bo",78,77'.encode(),
    "Identifier,Full name,Grade\nParticipant 77,Zoe\u0308 Lee,\nParticipant 78,Bo Wu,".encode(),
    "Lee, Zoë\n\nBo Wu\n".encode(),
]


@pytest.mark.parametrize("content", ROSTERS)
def test_a_roster_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / "r.csv").write_bytes(content)
    roster = read_roster(tmp_path / "r.csv")
    assert len(roster.people) == 2
    for person in [Person("Zoë Lee", "78"), Person("leezoe", "5"), Person("zoe_lee")]:
        assert roster.match([person, Person("Cy", "77")]) == {person: roster.people[0]}
    assert not roster.people[0].ids or roster.candidates(Person("77")) == {roster.people[0]}


def test_two_people_of_one_name_need_their_ids(tmp_path):
    (tmp_path / "r.csv").write_text("name,id,email\nAnn Lee,1,al@x.invalid\nAnn Lee,2,al2@x.invalid\nBo,3,")
    roster = read_roster(tmp_path / "r.csv")
    people = [Person("leeann", "2"), Person("jupyter-al")]
    assert [each.line for each in roster.match(people).values()] == [3, 2]
    for people, words in [([Person("Ann Lee", "9")], "line 2 and 3"), ([Person("Bo", n) for n in "89"], "both fit")]:
        with pytest.raises(ValueError, match=words):
            roster.match(people)


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"PK\3\4\0", "CSV UTF-8"), (b"a;b\nc;d", "heading"), (b"name\n", "nobody"), (b'name,id\n"a,1\nb,2', "quote")],
)
def test_a_roster_that_cannot_be_read_says_why(tmp_path, content, words):
    (tmp_path / "r.csv").write_bytes(content)
    with pytest.raises(ValueError, match=words):
        read_roster(tmp_path / "r.csv")


@given(st.lists(st.sampled_from(["name", "id", "first", "Zoë", "7", *',;\t"\r\n @\0']), max_size=14).map("".join))
def test_any_roster_is_read_or_refused(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "roster.csv").write_bytes(text.encode())
    with suppress(ValueError):
        assert all(each.name or each.ids for each in read_roster(path).people)


@given(st.lists(st.sampled_from(["def f():", "x", "=", "1", "%%time", "await ", *"\n ;()'#@!?%\\\f"])).map("".join))
def test_any_cell_splits_into_statements_in_order(source):
    lines = [statement.line for statement in statements(source)]
    assert lines == sorted(set(lines))
