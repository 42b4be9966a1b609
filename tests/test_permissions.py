"""Rewriting a file never shows it to more people than before."""

import os

import pytest

from lessonlib import Agent, connect
from lessonlib.files import write_atomically
from tests.helpers.support import lessonlib

pytestmark = pytest.mark.skipif(os.name != "posix", reason="These are POSIX permissions")


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize("before", [0o600, 0o640, 0o664, 0o755, 0o400])
def test_a_file_keeps_its_permissions_and_its_draft_is_private(tmp_path, before):
    path = tmp_path / "marks.csv"
    path.write_text("old")
    path.chmod(before)

    def pieces():
        assert [mode(draft) for draft in tmp_path.glob(".*.tmp")] == [0o600]
        yield "new"

    write_atomically(path, pieces())
    assert (path.read_text(), mode(path)) == ("new", before)


def test_a_link_is_written_through_and_its_file_stays_private(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    write_atomically(tmp_path / "link", ["new"])
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new"
    assert mode(tmp_path / "private") == 0o600


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", ["new"])
    assert (tmp_path / "pipe").is_fifo() and os.read(reader, 9) == b"new"
    os.close(reader)


def test_a_new_trace_and_its_page_are_private(tmp_path):
    Agent(connect()).run("Hello").trace.save(tmp_path / "run.jsonl")
    lessonlib("view", "run.jsonl", "--html", "run.html", cwd=tmp_path)
    assert [mode(path) for path in tmp_path.iterdir()] == [0o600, 0o600]


def test_what_a_group_may_do_does_not_pass_to_another_group(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (tmp_path / "shared").touch()
    (tmp_path / "shared").chmod(0o660)
    monkeypatch.setattr(os, "chown", refuse)
    write_atomically(tmp_path / "shared", ["new"])
    assert mode(tmp_path / "shared") == 0o600


def test_a_new_file_is_like_any_other(tmp_path):
    (tmp_path / "plain").touch()
    write_atomically(tmp_path / "new", ["new"])
    assert mode(tmp_path / "new") == mode(tmp_path / "plain")
