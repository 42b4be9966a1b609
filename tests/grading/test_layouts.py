"""Whose file is whose, in each platform's download. No kernel is started here."""

import unicodedata

import pytest

from lessonlib.grading import marking
from tests.helpers.classroom import LESSON, Copy, NoKernel, grade, lay_out, make_course, zipped

N = f"{LESSON}.ipynb"
WHEN = "attempt_2027-01-10-12-00-00"
LATER = "attempt_2027-01-11-09-30-00"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(autouse=True)
def run_nothing(monkeypatch):
    monkeypatch.setattr(marking, "Kernel", NoKernel)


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
    "Canvas, anonymous": (
        [f"anon_aB3x9_45_{N}", f"LATE_anon_77777_46_{N}", "anon_77777_text.html"],
        {"anon_aB3x9", "anon_77777"},
    ),
    "Canvas of old": ([f"x/lee_ann_late_123_457_{N}", f"x/李明_124_458_{N}"], {"lee_ann", "李明"}),
    "Blackboard": (
        [f"HW1_a_lee_{WHEN}_{N}", f"HW1_a_lee_{LATER}_x.ipynb", f"HW1_b_lee_{WHEN}_a.zip", f"HW1_b_lee_{WHEN}.txt"],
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
    "a folder named like a notebook": ([f"ann/{N}/{N}"], {"ann"}),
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
    assert all(name in done.said for name in names if name in ("index.html", "notes.txt"))


def test_a_zip_may_wrap_the_class_in_a_folder(read):
    assert set(read([f"HW1/ann/{N}", f"HW1/bo/{N}"], ending=".zip").points) == {"ann", "bo"}


def test_a_notebook_may_lie_at_the_top_of_a_learners_zip(read, course):
    assert read([f"bo/{N}"], **{"ann.zip": zipped({N: Copy(course)})}).marks["ann", "price"][0] == "not yet"


def test_blackboards_receipts_tell_a_name_and_where_the_username_begins(read, tmp_path):
    (tmp_path / "roster").write_text("a_lee\nb_lee")
    receipts = {f"HW_1_{id}_{WHEN}.txt": f"Name: Ann Lee ({id})\r\nFiles:".encode() for id in ("a_lee", "b_lee")}
    done = read([f"HW_1_a_lee_{WHEN}_{N}", f"HW_1_b_lee_{WHEN}_{N}"], "--roster", tmp_path / "roster", **receipts)
    assert (done.status, set(done.points)) == (0, {"Ann Lee (a_lee)", "Ann Lee (b_lee)"})


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ([f"HW1/ann/{N}", f"HW1/bo/{N}"], "one learner or a whole class"),
        (["HW1/ann.ipynb", "HW1/bo.ipynb"], "one learner or a whole class"),
        ([f"{group}/{group}{n}/{N}" for group in "ab" for n in "12"], "one learner or a whole class"),
        ([f"HW1/{LESSON}_ann.ipynb", f"HW1/{LESSON}_bo.ipynb"], "one learner or a whole class"),
        ([f"HW1/{LESSON}({n}).ipynb" for n in "123"], "one learner or a whole class"),
        ([N, f"{LESSON}(1).ipynb"], "whose they are"),
        (["ann.ipynb", "ann (1).ipynb"], "whose they are"),
        ([N, "02_other.ipynb"], "whose they are"),
        ([f"a_12_34_{N}", f"b_13_35_{N}", "late one.ipynb"], "late one.ipynb is not named as Canvas"),
        ([f"HW{n}/{who}_assignsubmission_file/{N}" for n in "12" for who in ("A_1", "B_2")], "several Moodle"),
        ([f"HW/{who}_assignsubmission_file/{N}" for who in ("A_1", "B_2")] + [N], "not named as Moodle"),
    ],
)
def test_what_is_ambiguous_is_refused(read, names, words):
    done = read(names)
    assert done.status == 2 and words in done.said


def test_learners_whom_the_platform_names_may_each_hand_in_another_lesson(read):
    assert read([f"Ann_1_assignsubmission_file/{N}", "Bo_2_assignsubmission_file/02_other.ipynb"]).status == 0


def test_a_copys_mark_is_no_part_of_a_name(read):
    assert set(read([f"Anne-Marie Roux - Copy of {N}", f"Bo_Copy of Copy of {N}"]).points) == {"Anne-Marie Roux", "Bo"}


@pytest.mark.parametrize("ending", ["", ".zip"])
def test_a_roster_settles_that_a_folder_is_one_learner(read, tmp_path, ending):
    (tmp_path / "roster").write_text("ann")
    done = read([f"ann/first/{N}", f"ann/second/{N}"], "--roster", tmp_path / "roster", ending=ending)
    assert (done.status, set(done.points)) == (0, {"ann"})


@pytest.mark.parametrize(("name", "encoding"), [("Zoë", "utf-8"), ("Zoë", "cp437"), ("李明", "gbk")])
def test_names_in_a_zip_are_never_guessed(course, tmp_path, name, encoding):
    folder = f"{name}\\".encode(encoding)
    stand_in = "Q" * len(folder)  # zipfile would write UTF-8, and on Windows a forward slash
    archive = zipped({f"{stand_in}{N}": Copy(course)}).replace(stand_in.encode(), folder)
    (tmp_path / "a.zip").write_bytes(archive)
    done = grade(tmp_path / "a.zip", "--course", course)
    assert set(done.points) == {name} if encoding == "utf-8" else done.status == 2 and "not in UTF-8" in done.said
    done = grade(lay_out(tmp_path / "pile", {"ann.zip": archive}), "--course", course)
    assert (done.status, set(done.points)) == (0, {"ann"})


@pytest.mark.parametrize(
    "prefix",
    [
        *("ann/week 1/", "Ann_1_assignsubmission_file/", "Ann_1_assignsubmission_file_", "leeann_LATE_12_{n}_"),
        *(f"HW_ann_{WHEN}_", "397-255 - Ann - Sep 24, 2027 926 PM/", "397-255 - Ann - Sep 24, 2027 926 PM - "),
    ],
)
def test_files_beside_a_notebook_keep_the_names_that_the_learner_gave(read, monkeypatch, prefix):
    seen = []

    def look(folder, *more):
        seen.extend(path.name for path in folder.glob("my_*"))
        return NoKernel()

    monkeypatch.setattr(marking, "Kernel", look)
    names = [prefix.format(n=n) + name for n, name in enumerate([N, "my_helpers.py", "my_data.zip"], 30)]
    assert read(names[:2], ending=".zip", **{names[2]: zipped({"a.csv": b"1"})}).status == 0
    assert sorted(seen) == ["my_data.zip", "my_helpers.py"]
