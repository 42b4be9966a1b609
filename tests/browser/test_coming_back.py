import re

from playwright.sync_api import expect

from tests.helpers.lab import Notebook, server
from tests.helpers.lesson_runner import stock_lesson
from tests.helpers.support import lessonlib

LESSON = "03_load_skill_round_trip.ipynb"


def test_a_learner_stops_half_way_comes_back_and_finishes(browser, tmp_path):
    work, (first, *others) = tmp_path / "work", stock_lesson(3).exercises

    def solve(exercise):
        [answer] = exercise.answers
        tab.run(answer.stub, answer.text)
        tab.run(f'check("{exercise.name}"')

    with server(work, tmp_path) as lab:
        tab = Notebook(browser, *lab, "00_start_here.ipynb")
        with tab.showing(LESSON):  # which ends with its kernel
            tab.select(first.answers[0].stub)
            tab.command("notebook:run-all-above")
            solve(first)
            tab.save()
        assert "✓ loader, ○ pair, ○ repair" in lessonlib("status", cwd=work / "data").stdout
        assert lessonlib("init", work).returncode == 0  # the update that each start of `lessonlib lab` makes

        tab.wait_until_shown("00_start_here.ipynb")
        tab.run("progress()")
        expect(tab.cell("progress()")).to_contain_text("✓ loader")
        tab.page.get_by_role("link", name=re.compile("Go on with 03.*“pair”")).click()
        tab.wait_until_shown(LESSON)
        tab.wait_until_ready()
        expect(tab.cell(others[0].answers[0].stub)).to_be_in_viewport()
        solve(others[0])
        expect(tab.cell('check("pair"')).to_contain_text("Run All Above Selected Cell")
        tab.command("notebook:run-all-above")
        tab.run('check("pair"')
        solve(others[1])
        tab.select(others[2].answers[0].stub)
        tab.command("notebook:run-all-above")
        solve(others[2])
        tab.save()
        tab.close()
    status = lessonlib("status", "--dir", work).stdout
    assert "✓ loader, ✓ pair, ✓ repair, ✓ own-skills" in status and "Go on with 04_subagent_boundaries." in status
