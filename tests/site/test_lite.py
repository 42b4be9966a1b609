"""The lessons in JupyterLite. Starting Python is slow, so each test is a whole sitting."""

import csv
import json
import re

from playwright.sync_api import expect

from lessonlib.cli import main
from tests.helpers.course_files import text_of
from tests.helpers.viewing import UNFOLD_ALL, reaches_every_control
from tools.site.compare import solutions, text_shown
from tools.site.places import ROOT, lab_address
from tools.site.visiting import LiteNotebook

SOURCES = ROOT / "notebooks" / "source"
ENDLESS = """
slow = Workspace(max_seconds=0.2)
slow.write("main.py", "while True: pass")
try:
    slow.tools("run_main")[0]()
except RuntimeError as error:
    print(error)
"""


def press_the_button(visit, path):
    page = visit(viewport={"width": 1280, "height": 900}).open(path)
    page.locator(".button.primary").click()
    return LiteNotebook(page)


def output_of(notebook, text):
    [cell, *_] = (cell for cell in notebook.cells() if cell["cell_type"] == "code" and text in text_of(cell))
    return text_shown(cell["outputs"])


def assert_ran_to_the_end(notebook):
    code = [cell for cell in notebook.cells() if cell["cell_type"] == "code" and text_of(cell)]
    assert [output for cell in code for output in cell["outputs"] if output["output_type"] == "error"] == []
    assert all(cell["execution_count"] for cell in code)


def said(notebook, code):
    """All that a new cell shows, with its notices, and with a traceback as it is drawn."""
    outputs = notebook.add_and_run(code)
    parts = [each.get("traceback") or each.get("text") or each["data"]["text/plain"] for each in outputs]
    return "".join(map("".join, parts))


def test_lesson_03_steps_and_keeps_a_solved_exercise_through_a_reload_and_into_the_gradebook(visit, tmp_path):
    notebook = press_the_button(visit, "03_load_skill_round_trip.html")
    answer = solutions(SOURCES / "03_load_skill_round_trip.py", "en")["answer-loader"]
    notebook.run_all()
    assert_ran_to_the_end(notebook)
    assert "no debugger" in "".join(map(text_of, notebook.cells()))
    assert "File > Download" in text_of(notebook.cells()[1])

    notebook.select("show(run)")
    live = notebook.page.locator(".jp-Cell.jp-mod-active .lessonlib-live")
    for step, holds_body in enumerate([False, False, True], 1):
        expect(live.get_by_role("slider")).to_have_value(str(step))
        live.evaluate(UNFOLD_ALL)
        assert ("line by line" in live.locator(".pane-messages").text_content()) == holds_body
        live.get_by_role("button", name="Next").press("Enter")
    reaches_every_control(live)

    assert "loader: not yet" in output_of(notebook, 'check("loader"')
    notebook.run("def load_body", answer)
    notebook.run('check("loader"')
    notebook.wait_until_saved()  # by itself: nobody presses Save
    notebook.page.reload()
    notebook.wait_until_ready()
    assert answer in map(text_of, notebook.cells())
    assert "loader: passed" in output_of(notebook, 'check("loader"')

    with notebook.page.expect_download() as download:
        notebook.command("docmanager:download")
    download.value.save_as(tmp_path / "in" / "ada" / download.value.suggested_filename)
    assert main(["grade", str(tmp_path / "in"), "--lesson", "03", "--out", str(tmp_path / "marks.csv")]) == 0
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        points = {row["exercise"]: float(row["points"]) for row in csv.DictReader(file)}
    assert points.pop("loader") == 2 and set(points.values()) == {0}

    assert "✓ loader" in said(notebook, "!lessonlib status")
    assert "raise ValueError" in said(notebook, "from lessonlib import solution\nsolution('03', 'loader')")
    notebook.wait_until_saved()
    assert "backups/03_load_skill_round_trip.1.ipynb" in said(notebook, "!lessonlib reset 03")
    kept = json.loads(said(notebook, "print(open('backups/03_load_skill_round_trip.1.ipynb').read())"))
    assert answer in map(text_of, kept["cells"])


def test_lesson_05_in_chinese_runs_the_program_only_after_allow_and_says_what_cannot_work(visit):
    notebook = press_the_button(visit, "zh/05_permission_gates.html")
    expect(notebook.page.get_by_role("menuitem", name="运行")).to_be_visible()
    for id, answer in solutions(SOURCES / "05_permission_gates.py", "zh").items():
        notebook.type_into(id, answer)
    notebook.run_all()
    assert_ran_to_the_end(notebook)
    metadata = [each.get("metadata", {}) for cell in notebook.cells() for each in cell.get("outputs", [])]
    assert {each["lessonlib"]["status"] for each in metadata if "lessonlib" in each} == {"passed"}
    assert "exit status 0" in output_of(notebook, "runpy.run_path")  # the learner's own agent calls subprocess.run

    notebook.select("approval(waiting")
    cell = notebook.page.locator(".jp-Cell.jp-mod-active")
    expect(cell).to_contain_text("浏览器里无法启动进程")
    assert notebook.add_and_run("len(yours.processes)")[0]["data"]["text/plain"] == "0"
    notebook.select("approval(waiting")
    cell.get_by_role("button", name="允许", exact=True).click()
    expect(cell.locator(".lessonlib-live")).to_contain_text("Matched")
    assert said(notebook, "len(yours.processes), '浏览器' in str(waiting.requests)") == "(1, False)"

    notebook.select("game = play(")
    cell.get_by_role("radio", name="run_main").check()
    cell.get_by_role("button", name=re.compile("run_main")).press("Enter")
    cell.get_by_role("button", name="允许", exact=True).press("Enter")
    expect(cell.locator(".lessonlib-live .pane-messages")).to_contain_text("exit status 0")
    cell.get_by_role("textbox", name="你的回复").press_sequentially("Matched.\n")
    expect(cell.get_by_role("textbox", name="你的回复")).to_have_count(0)
    expect(cell.locator(".lessonlib-live")).to_contain_text("Matched.")
    assert said(notebook, "game.run.status, game.script") == "('done', [('run_main', {}), 'Matched.'])"

    for code, cause in {
        "connect(live=True)": "浏览器里无法使用真实模型",
        "from lessonlib import serve\nwith serve():\n    pass": "网页不能打开端口",
        "!lessonlib serve": "浏览器里无法启动进程",
        "import subprocess\nsubprocess.run(['ls'])": "浏览器里无法启动进程",
        "subprocess.Popen(['ls'])": "浏览器里无法启动进程",
        "%%bash\nls": "浏览器里无法启动进程",
    }.items():
        sentence = said(notebook, code)
        assert sentence.startswith(cause) and "\n" not in sentence
    assert "Stopped at the limit of 0.2 seconds" in said(notebook, ENDLESS)


def test_on_a_phone_an_exercises_button_opens_a_wide_notebook_at_that_exercise_with_a_way_back(visit):
    page = visit(viewport={"width": 390, "height": 800}).open("01_what_the_model_sees.html")
    stub = page.locator(".answer pre").last.inner_text().split("\n")[0]
    page.locator(".check .button").last.click()
    LiteNotebook(page)
    cell = page.locator(".jp-Cell.jp-mod-active")
    expect(cell).to_contain_text(stub)
    expect(cell).to_be_in_viewport(ratio=0.5)
    assert cell.bounding_box()["width"] > 260
    expect(page.locator("#site-bar").get_by_text("Run All Above")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Back to the site").click()
    expect(page.locator(".demo")).to_be_visible()


def test_where_python_cannot_reach_the_files_the_lessons_still_run_and_say_so(visit):
    restricted = visit()
    restricted.context.add_init_script("delete Navigator.prototype.serviceWorker")  # as on a plain http address
    notebook = LiteNotebook(restricted.open(lab_address("zh", "00_start_here")))
    shown = said(notebook, "from lessonlib import scan_skills\n'output-check' in scan_skills().skills")
    assert shown.startswith("这个浏览器不让 Python 访问你的文件") and shown.endswith("True")


def test_lesson_18_runs_but_for_pytest_and_importing_mcp_gets_a_sentence(visit):
    notebook = press_the_button(visit, "18_test_your_harness.html")
    for id, answer in solutions(SOURCES / "18_test_your_harness.py", "en").items():
        notebook.type_into(id, answer)
    notebook.run_all()
    assert_ran_to_the_end(notebook)
    outputs = [each for cell in notebook.cells() for each in cell.get("outputs", [])]
    verdicts = [each["metadata"]["lessonlib"]["status"] for each in outputs if "lessonlib" in each.get("metadata", {})]
    assert verdicts == ["passed"] * 3
    assert "The body arrived: True" in output_of(notebook, "connect_async(script")
    assert "pytest cannot run" in str(outputs) and "test_agent.py" in output_of(notebook, "KEEP_IN = ")
    sentence = said(notebook, "import mcp")
    assert sentence.startswith("The `mcp` package does not work") and "\n" not in sentence
