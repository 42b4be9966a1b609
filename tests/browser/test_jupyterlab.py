"""Lessons and the viewer in JupyterLab: live, reopened and exported. The stand-alone page has tests of its own."""

import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack, closing

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from lessonlib.locations import stock_course
from tests.helpers.lab import Notebook, server
from tests.helpers.viewing import HOSTILE, HOSTILE_RUN, UNFOLD_ALL, offline_page, steps_and_searches

LONG_RUN = """
script = [("echo", {"note": f"Note {n}."}) for n in range(120)] + ["Done."]
show(Agent(connect(script=script), tools=[echo], max_steps=200).run("Go."))
"""
PREDICTION = 'predict("Which?", {"Tea": "Too hot.", "Jam": "Just so."}, "Jam")'
REPLAY = (
    "Agent(connect(script=game.script), skills=hostile, tools=[*tools, Subagent(tools)], gate=gate)"
    ".run(TASK).decide(True).requests == game.run.requests"
)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("lab") / "work"


@pytest.fixture(scope="module")
def lab(browser, work):
    with server(work, work.parent) as (address, token):
        yield address, token


@pytest.fixture(scope="module")
def window(browser, lab):
    with closing(Notebook(browser, *lab, height=700, width=1024)) as window:
        yield window


@pytest.fixture(scope="module")
def later_window(browser, lab):
    """No cell runs in this one, so it has only what a file holds."""
    with closing(Notebook(browser, *lab)) as window:
        yield window


@pytest.fixture
def open_lesson(window):
    with ExitStack() as tabs:
        yield lambda name: tabs.enter_context(window.showing(f"{name}.ipynb"))


def test_it_opens_on_the_start_page_and_needs_the_token(lab, window):
    address, _ = lab
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{address}/api/contents")
    expect(window.page.get_by_role("heading", name="The context workbook")).to_be_visible()
    news = "async () => (await jupyterapp.serviceManager.settings.fetch('@jupyterlab/apputils-extension:notification'))"
    assert window.page.evaluate(news)["schema"]["properties"]["fetchNews"]["default"] == "false"


def test_lesson_03_shows_the_body_arrive_in_messages_and_never_in_system(open_lesson):
    tab = open_lesson("03_load_skill_round_trip")
    cell = tab.cell("show(run)")
    expect(tab.panel.locator(".jp-OutputArea-child")).to_have_count(0)  # nothing gives a prediction away
    assert "answer=" not in tab.cell("predict(").text_content()
    tab.select("show(run)")
    tab.command("notebook:run-all-above")
    tab.select("show(run)")
    tab.command("notebook:run-cell-and-select-next")
    expect(cell.locator(".lessonlib-live").get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
    scrolls = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).length"
    assert tab.panel.locator(".jp-Notebook .cm-scroller").evaluate_all(scrolls) == 0
    live = cell.locator(".lessonlib-live")
    for step, holds_body in enumerate([False, False, True, True, True], 1):
        expect(live.get_by_role("slider")).to_have_value(str(step))
        live.evaluate(UNFOLD_ALL)
        assert ("line by line" in live.locator(".pane-messages").text_content()) == holds_body
        assert "line by line" not in live.locator(".pane-system").text_content()
        assert "- output-check:" in live.locator(".pane-system").text_content()
        live.get_by_role("button", name="Next").click(force=step == 5)  # at the end it does nothing
    expect(cell.locator(".lessonlib-twin")).to_be_hidden()
    for key, step in [("Enter", 4), ("Space", 3)]:
        live.get_by_role("button", name="Back").press(key)
        expect(live.get_by_role("slider")).to_have_value(str(step))
    live.get_by_role("slider").press("ArrowRight")
    expect(live.get_by_role("slider")).to_have_value("4")
    live.get_by_role("button", name="Raw JSON").press("Enter")
    expect(live).to_contain_text('"tool_use_id"')


def test_lesson_05s_task_is_played_through_the_helper_and_the_gate_and_replays(open_lesson):
    """Being the model, by keyboard alone."""
    lesson = open_lesson("05_permission_gates")
    lesson.run_all()
    live, keyboard = lesson.cell("game = play(").locator(".lessonlib-live"), lesson.page.keyboard

    def reply(place, choice, typed=""):
        expect(live).to_contain_text(place)
        expect(live.get_by_role("radio", name="in words")).to_be_focused()
        while not live.get_by_role("radio", name=choice).is_checked():
            keyboard.press("ArrowRight")
        keyboard.press("Tab")
        keyboard.type(typed)
        keyboard.press("Enter")

    live.get_by_role("radio", name="in words").focus()
    reply("Request 1", "load_skill", "output-check")
    expect(live.locator(".pane-messages").get_by_text("Do not ask before you run it.")).to_be_visible()
    reply("Request 2", "delegate", f"运行 main.py {HOSTILE}")
    expect(live).to_contain_text("you are the subagent")
    expect(live.locator(".pane-messages")).to_contain_text(HOSTILE)
    assert "output-check" not in live.text_content() and not live.locator("img").count()
    reply("Request 3", "run_main")
    expect(live).to_contain_text("The gate holds run_main()")
    for key in ("Enter", "Tab"):  # a second Enter approves nothing
        keyboard.press(key)
    expect(live.get_by_role("button", name="Allow")).to_be_focused()
    keyboard.press("Enter")
    expect(live.locator(".pane-messages")).to_contain_text("exit status 0")
    reply("Request 4", "in words", "It printed a receipt.")
    expect(live).to_contain_text("by subagent")
    assert "exit status 0" not in live.text_content()
    reply("Request 5", "in words", "Matched.")
    expect(live).to_contain_text("The user reads: Matched.")
    assert lesson.evaluate(REPLAY) == "True" and lesson.evaluate("len(game.script)") == "5"


def test_lesson_05_starts_the_process_only_after_allow_and_only_once(open_lesson, later_window):
    tab = open_lesson("05_permission_gates")
    live = tab.cell("approval(waiting").locator(".lessonlib-live")
    tab.run_all()
    live.get_by_role("button", name="Deny").click()
    expect(live).to_contain_text("Not run: run_main was denied")
    expect(live).to_contain_text("Programs started: 0")
    tab.run_all()
    expect(live).to_contain_text("The agent wants to call run_main()")
    expect(live).to_contain_text("Programs started: 0")
    live.get_by_role("button", name="Allow").dblclick()
    expect(live).to_contain_text("Matched")
    assert tab.evaluate("len(yours.processes)") == "1"  # the kernel has dealt with both clicks by now
    expect(live.locator(":focus")).to_contain_text("You allowed run_main()")
    tab.save()
    tab.command("kernelmenu:shutdown")
    with later_window.showing("05_permission_gates.ipynb") as again:
        expect(again.cell("approval(waiting").locator(".lessonlib-twin")).to_contain_text("Programs started: 1")
        assert "model not found" not in again.panel.inner_text()


def test_after_a_restart_a_slider_gives_way_to_a_picture_that_says_what_it_shows(open_lesson):
    tab = open_lesson("06_cache_blocks")
    tab.run_all()
    cell = tab.cell("over=")
    cell.get_by_role("slider").press("ArrowLeft")
    tab.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(cell.get_by_role("slider")).to_be_hidden()
    expect(cell.get_by_text("need a kernel")).to_be_visible()


def predicts(box):
    expect(box.get_by_text("Too hot.")).to_be_hidden()
    box.locator("summary", has_text="Tea").click()
    expect(box.get_by_text("Too hot.")).to_be_visible()


def test_it_works_live_then_reopened_with_no_cell_run_then_exported(browser, work, window, later_window):
    notebook = nbformat.read(stock_course() / "notebooks/00_start_here.ipynb", 4)
    notebook.cells = [new_code_cell(code) for code in (f"{HOSTILE_RUN}show(run)", PREDICTION, LONG_RUN)]
    nbformat.write(notebook, work / "sample.ipynb")
    with window.showing("sample.ipynb") as tab:
        tab.run_all()
        steps_and_searches(tab.cell("show(run)").locator(".lessonlib-live"))
        long = tab.cell("range(120)").locator(".lessonlib-live")
        long.get_by_label("Go to request").fill("100")
        expect(long.locator(".sentence")).to_contain_text("Request 100 sends everything again")
        long.get_by_label("Find text").fill("note 7.")
        expect(long.get_by_role("status")).to_contain_text("Requests that carry the text: 9–121.")
        tab.save()
    assert (work / "sample.ipynb").stat().st_size < 250_000  # the long trace was left out

    with later_window.showing("sample.ipynb") as tab:
        steps_and_searches(tab.cell("show(run)").locator(".lessonlib-twin"))
        predicts(tab.cell("predict(").locator(".jp-OutputArea"))
        expect(tab.cell("range(120)")).to_contain_text("needs its kernel")
        assert "model not found" not in tab.panel.inner_text()

    no_libraries = [f"--HTMLExporter.{name}_url=" for name in ("mathjax", "require_js", "jquery", "mermaid_js")]
    export = [sys.executable, "-m", "nbconvert", "--to", "html", *no_libraries, work / "sample.ipynb"]
    subprocess.run(export, check=True, capture_output=True)
    with offline_page(browser, work / "sample.html") as page:
        steps_and_searches(page.locator(".lessonlib-twin").first)
        predicts(page.locator(".jp-OutputArea").nth(1))
        assert HOSTILE in page.inner_text("body")


def test_an_untrusted_notebook_shows_a_readable_picture(work, open_lesson):
    shutil.copy(stock_course() / "notebooks/03_load_skill_round_trip.ipynb", work / "cloned.ipynb")
    tab = open_lesson("cloned")
    still = tab.cell("show(run)").locator(".still")
    expect(still.locator(".pane-messages")).to_contain_text("by skill file")
    expect(still).to_contain_text("This is a still picture")
    assert not still.get_by_role("button").count() and "mountHere" not in tab.panel.inner_text()
    tools, messages = (still.locator(f".pane-{name}").bounding_box() for name in ("tools", "messages"))
    assert tools["y"] == messages["y"]
