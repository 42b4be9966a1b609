from pathlib import Path

import pytest

from lessonlib.files import write_atomically


def test_a_file_that_windows_will_not_replace_stays_whole_and_the_message_says_to_close_it(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError(13, "Access is denied")

    (tmp_path / "book.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match=r"book\.csv\. If it is open in Excel.*close it"):
        write_atomically(tmp_path / "book.csv", ["new"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
