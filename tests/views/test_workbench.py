import pytest

import lessonlib
from lessonlib import scan_skills
from lessonlib.views.widgets import workbench
from tests.helpers.support import write_skill


@pytest.mark.parametrize("in_working_copy", [False, True])
def test_the_workbench_marks_a_stale_score_and_keeps_its_text(shown, tmp_path, monkeypatch, in_working_copy):
    monkeypatch.chdir(tmp_path)
    if in_working_copy:
        (tmp_path / ".lessonlib.json").write_text("{}")
    write_skill(tmp_path, "garden", "Plan a picnic.")
    bench = (scan_skills(tmp_path), "garden", {"Water the roses": "garden"})
    lessonlib.workbench(*bench)
    _, editor, row, score = shown[-1][2]
    assert "0 hits" in score.value
    editor.value = "Water roses."
    assert "not measured yet" in score.value and "hits" not in score.value
    row.children[0].click()
    assert "1 hit" in score.value
    if in_working_copy:
        workbench._unsaved.clear()  # as a restart does
    lessonlib.workbench(*bench)
    _, editor, row, score = shown[-1][2]
    assert editor.value == "Water roses." and "1 hit" in score.value
    _, start_over, discard = row.children
    for is_asking in (True, False, True):
        start_over.click()
        assert (editor.value, discard.layout.display is None) == ("Water roses.", is_asking)
    discard.click()
    assert editor.value == "Plan a picnic." and "0 hits" in score.value
