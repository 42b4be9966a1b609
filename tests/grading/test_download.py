"""Unpacking what was handed in."""

import io
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib.errors import UserError
from lessonlib.grading import download
from tests.helpers.classroom import lay_out, zipped


@pytest.fixture
def problems(tmp_path_factory):
    def read(pile):
        files = download.Unpacker(tmp_path_factory.mktemp("scratch")).files(pile)
        return {file.name: file.problem for file in files if file.path or file.problem}

    return read


def test_no_name_in_a_zip_leads_out_of_its_folder(tmp_path):
    (scratch := tmp_path / "a/b").mkdir(parents=True)
    archive = lay_out(tmp_path / "z.zip", {"../../x.ipynb": b"1", f"{tmp_path}/y.ipynb": b"2"})
    assert len(download.Unpacker(scratch).files(archive)) == 2
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} - {scratch} == {tmp_path}
    assert not list(tmp_path.rglob("*.ipynb"))


def test_a_zips_entry_for_a_folder_is_no_file(tmp_path):
    pile = lay_out(tmp_path, {"pile.zip": zipped({"ann/": b"", "bo\\": b"", "bo/a.ipynb": b"{}"})}) / "pile.zip"
    files = download.Unpacker(tmp_path).files(pile)
    assert {file.name: bool(file.path) for file in files} == {"ann": False, "bo": False, "bo/a.ipynb": True}


def test_a_zip_with_a_password_is_its_learners_problem(problems, tmp_path):
    locked = bytearray(zipped({"a.ipynb": b"{}"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= download.ENCRYPTED
    found = problems(lay_out(tmp_path / "pile", {"ann/a.zip": locked, "bo/a.ipynb": b"{}"}))
    assert "password" in found["ann/a.zip"] and found["bo/a.ipynb"] == ""


def test_a_zip_past_a_limit_stops_its_learner_or_the_run(problems, tmp_path, monkeypatch):
    nest = zipped({})
    for _ in range(6):
        nest = zipped({"a.zip": nest})
    monkeypatch.setattr(download, "MAX_BYTES", 10_000)
    files = {"ann/a.zip": zipped({"big": b" " * 10_001}), "bo/a.zip": nest, "cy/a.zip": zipped({"small": b"1"})}
    found = problems(lay_out(tmp_path / "pile.zip", files))
    assert "10,000 bytes" in found["ann/a.zip"] and "zips deep" in found["bo" + "/a.zip" * 4]
    assert found["cy/a.zip/small"] == ""
    monkeypatch.setattr(download, "MAX_FILES", 2)
    for pile in (tmp_path / "pile.zip", lay_out(tmp_path / "pile", files)):
        with pytest.raises(UserError, match="past 2 files"):
            problems(pile)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pipes in folders, and making a link needs a privilege")
def test_links_and_pipes_neither_hang_nor_hide_a_notebook(problems, tmp_path):
    pile = lay_out(tmp_path, {"home/ann/a.ipynb": b"{}", "pile/": b""}) / "pile"
    (pile / "ann").symlink_to(tmp_path / "home/ann")
    (pile / "ann/loop").symlink_to(pile)
    (pile / "ann/gone.ipynb").symlink_to("nowhere")
    os.mkfifo(pile / "ann/pipe.zip")
    assert problems(pile) == {"ann/a.ipynb": "", "ann/gone.ipynb": "there is no such file"}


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
    assert download.Unpacker(tmp_path_factory.mktemp("scratch")).files(pile)
