import re
from html.parser import HTMLParser

import pytest
from support import MARK, TASK, full_run, prose, write_skill

import lessonlib
from benchmarks.long_traces import conversation
from lessonlib import Agent, Tool, connect, scan_skills
from lessonlib.trace.steps import steps_of
from lessonlib.views import approval, charts, prediction, reports, stepper, strip, where
from lessonlib.views.markup import frame

HOSTILE = '<img src=x onerror="alert(1)"></div><script>alert(1)</script>'


@pytest.fixture
def shown(monkeypatch):
    """What each view presents: its static HTML, its text, and its live widgets."""
    views = []
    for module in (approval, charts, prediction, reports, stepper, strip, where):
        monkeypatch.setattr(
            module, "present", lambda html, text, widgets=None: views.append((html, text, widgets and widgets()))
        )
    return views


def tags(html):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(html)
    return found


def pane(html, name):
    return re.search(rf'class="pane-{name}"(.*?)(class="pane-|class="shelf"|$)', html, re.S)[1]


def test_the_body_moves_from_disk_to_history_to_request():
    steps = steps_of(Agent(connect(), skills=scan_skills().only("output-check")).run(TASK).trace)
    pictures = ["".join(stepper.fragments(steps, n)) for n in range(len(steps))]
    assert [step.kind for step in steps] == ["request", "reply", "result", "request", "reply"]
    assert ["line by line" in pane(picture, "messages") for picture in pictures] == [False, False, True, True, True]
    assert not any("line by line" in pane(picture, "system") for picture in pictures)
    assert ["output-check" in picture.partition('class="shelf"')[2] for picture in pictures] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert "not sent yet" in pictures[2] and "not sent yet" not in pictures[3] and "by skill file" in pictures[3]
    assert pictures[3].count(steps[1].stored[0].call_id) == 2


def test_a_subagent_stands_beside_its_parent():
    steps = steps_of(full_run()[0].trace)
    picture = "".join(stepper.fragments(steps, 8))
    assert "PRICES" in pane(picture, "subagent") and "PRICES" not in pane(picture, "messages")
    assert "Ask me before" in pane(picture, "messages")


def test_text_stays_text_in_every_view(shown, tmp_path):
    write_skill(tmp_path, "tea", HOSTILE, HOSTILE)
    skills, tool = scan_skills(tmp_path), Tool(lambda note: note, name="echo", description=HOSTILE, needs_approval=True)
    script = [[HOSTILE, ("load_skill", {"name": "tea"}), ("echo", {"note": HOSTILE})], HOSTILE]
    run = Agent(connect(script=script), system=HOSTILE, skills=skills, tools=[tool]).run(HOSTILE)
    lessonlib.approval(run, watch=lambda: HOSTILE)
    run.decide(True)
    for step in range(1, len(steps_of(run.trace)) + 1):
        lessonlib.show(run, step=step)
    lessonlib.show(skills)
    lessonlib.where(run, HOSTILE)
    lessonlib.diff(*run.requests)
    lessonlib.chart({HOSTILE: 1}, HOSTILE, unit=HOSTILE)
    lessonlib.table(lambda choice: [{HOSTILE: choice}], over=[HOSTILE, "b"], label=HOSTILE)
    lessonlib.predict(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE)
    lessonlib.workbench(skills, "tea", {HOSTILE: None})
    for html, text, widgets in shown:
        live = "".join(widget.value for widget in widgets or [] if type(widget).__name__ == "HTML")
        assert text and "&lt;img" in html and not tags(html + live) & {"img", "script", "style", "svg"}
        assert "var(--" not in html and str(tmp_path) not in html + text
    assert "img" not in tags(stepper.raw_json(steps_of(run.trace)[0]))


def test_a_stale_allow_button_cannot_approve_the_next_call(shown):
    paid = []
    tool = Tool(lambda: paid.append(1), name="pay", needs_approval=True)
    lessonlib.approval(Agent(connect(script=[("pay", {}), ("pay", {}), "Done."]), tools=[tool]).run("Pay."))
    status, buttons = shown[0][2]
    allow = buttons.children[0]
    allow.click()
    allow.click()
    assert paid == [1]
    buttons.children[1].click()
    assert paid == [1] and "Done." in status.value and not buttons.children


def test_the_widgets_answer_their_controls(shown):
    run, _ = full_run()
    lessonlib.where(run, "line by line")
    result, search = shown[-1][2]
    search.value = "PRICES"
    assert ">subagent<" in result.value
    lessonlib.chart(lambda n: {"square": n * n}, over=range(1, 20))
    _, slider, bars = shown[-1][2]
    slider.value = 13
    assert "169" in bars.value
    lessonlib.predict("Which?", {"a": "Because of tea.", "b": "Because of jam."}, "b")
    button, reason = shown[-1][2][1].children
    assert "Because" not in reason.value + shown[-1][1]
    button.click()
    assert "Not this one" in reason.value and "Because of tea." in reason.value
    lessonlib.workbench(scan_skills(), "sql-style", {"Water the roses": "sql-style"})
    _, editor, row, score = shown[-1][2]
    editor.value = "Water roses."
    assert "0 hits" in score.value
    row.children[0].click()
    assert "1 hit" in score.value


def test_the_strip_gives_each_request_its_figures_and_its_miss(shown):
    client = connect()
    for day in ("Monday", "Monday", "Tuesday"):
        Agent(client, system=[day, {"type": "text", "text": prose(2000), "cache_control": MARK}]).run("Hello")
    lessonlib.cache_strip(client)
    html, text, _ = shown[0]
    assert [line.split()[1:3] for line in text.splitlines()[1:4]] == [["0", "2003"], ["2003", "0"], ["0", "2003"]]
    assert "system.0 changed" in html and "estimates" in html


@pytest.mark.parametrize("filler", ["word ", "茶", "<&"])
def test_no_step_of_a_long_conversation_sends_more_than_50_kb(filler, tmp_path):
    steps = steps_of(lessonlib.open_trace(conversation(tmp_path / "log.jsonl", 40, filler * 3000)))
    for index in (0, len(steps) // 2, len(steps) - 2):
        for html in (frame(*stepper.fragments(steps, index)), frame(stepper.raw_json(steps[index]))):
            assert len(html.encode()) <= 50_000
    assert "not shown" in "".join(stepper.fragments(steps, len(steps) - 2))


def test_a_wrong_source_names_the_right_ones():
    with pytest.raises(TypeError, match="Pass a run"):
        lessonlib.show("hello")
