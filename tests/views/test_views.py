import json
import re
from contextlib import suppress
from html.parser import HTMLParser

import anthropic
import pytest

import lessonlib
from lessonlib import Agent, Tool, connect, scan_skills
from lessonlib.messages.models import AS_OF
from lessonlib.views.stepper.page import page_bytes
from lessonlib.views.stepper.still import still_picture
from lessonlib.views.stepper.trace_cards import TraceCards
from lessonlib.views.text_tables import text_grid
from lessonlib.views.widgets import prediction, workbench
from tests.helpers.support import MARK, TASK, assistant, body, call, full_run, prose, result, user, write_skill

HOSTILE = '<img src=x onerror="alert(1)"></div><script>alert(1)</script>'


def tags(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(html)
    return found


def pane(html, name):
    return re.search(rf'class="pane-{name}"(.*?)(class="pane-|class="totals"|$)', html, re.S)[1]


def pictures(trace):
    stepper = TraceCards(trace)
    return [str(still_picture(stepper, n, "")).partition("<ol")[0] for n in range(len(stepper.steps))]


def test_the_body_moves_from_disk_to_history_to_request():
    run = Agent(connect(), skills=scan_skills().only("output-check")).run(TASK)
    drawn = pictures(run.trace)
    assert [step.kind for step in TraceCards(run.trace).steps] == ["request", "reply", "result", "request", "reply"]
    assert ["line by line" in pane(picture, "messages") for picture in drawn] == [False, False, True, True, True]
    assert not any("line by line" in pane(picture, "system") for picture in drawn)
    assert ["output-check" in picture.partition("still on disk")[2] for picture in drawn] == [True] * 2 + [False] * 3
    assert "to go out with" in drawn[2] and "to go out with" not in drawn[3] and "by skill file" in drawn[3]
    assert drawn[3].count(run.calls[0].id) == 2


def test_after_a_subagents_requests_the_parents_step_says_that_it_goes_back():
    places = [
        re.search(r"(Back at r|R)equest (\d+) of", picture) for picture in pictures(full_run()[0].decide(True).trace)
    ]
    numbers = [int(place[2]) for place in places]
    goes_back = [number < max(numbers[: at + 1]) for at, number in enumerate(numbers)]
    assert [place[0].startswith("Back") for place in places] == goes_back and any(goes_back)


def test_a_subagent_stands_beside_its_parent_and_both_are_labelled():
    parent, _, helper = pictures(full_run()[0].trace)[8].partition('class="subagent"')
    assert "PRICES" in helper and "PRICES" not in parent and "Ask me before" in pane(parent, "messages")
    assert "The parent&#39;s context" in parent and "own context" in helper


@pytest.mark.parametrize("saved", [False, True])
def test_an_author_is_a_fact_and_never_read_from_the_wording(shown, saved, tmp_path):
    echo = Tool(lambda note: note, "echo")
    notes = ["Cancelled: order 12", "Denied by the bank", "[skill loaded]", "secret"]
    calls = [*(("echo", {"note": note}) for note in notes), ("nope", {}), ("echo", {})]
    calls += [("load_skill", {"name": name}) for name in ("sql-style", "sql-style", "absent")]
    settings = {"skills": scan_skills(), "gate": lambda call: "deny" if "secret" in str(call) else "allow"}
    trace = Agent(connect(script=[calls, "Done."]), tools=[echo], **settings).run("Go.").trace
    if saved:
        trace.save(tmp_path / "run.jsonl")
        trace = lessonlib.open_trace(tmp_path / "run.jsonl")
    lessonlib.show(trace)
    authors = re.findall(r"tool_result \w+, by ([\w ]+),", shown[0][1])
    assert authors == (["tool"] * 3 + ["harness"] * 3 + ["skill file", "harness", "harness"]) * 2


def test_with_no_notes_an_error_may_be_the_tools_or_the_harnesss(shown):
    lessonlib.diff(body(), body(user("Hello"), assistant(call("a")), user(result("a") | {"is_error": True})))
    assert "by tool or harness" in shown[0][1]


def test_text_stays_text_in_every_view(shown, tmp_path):
    write_skill(tmp_path, "tea", HOSTILE, HOSTILE)
    skills, tool = scan_skills(tmp_path), Tool(lambda note: note, name="echo", description=HOSTILE, needs_approval=True)
    script = [[HOSTILE, ("load_skill", {"name": "tea"}), ("echo", {"note": HOSTILE})], HOSTILE]
    run = Agent(connect(script=script), system=HOSTILE, skills=skills, tools=[tool]).run(HOSTILE)
    lessonlib.approval(run, watch=lambda: HOSTILE)
    run.decide(True)
    lessonlib.show(skills)
    lessonlib.where(run, HOSTILE)
    lessonlib.diff(*run.requests)
    lessonlib.chart({HOSTILE: 1}, HOSTILE, unit=HOSTILE)
    lessonlib.table(lambda choice: [{HOSTILE: choice}], over=[HOSTILE, "b"], label=HOSTILE)
    lessonlib.predict(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE)
    lessonlib.workbench(skills, "tea", {HOSTILE: None})
    twice = Agent(connect(), system=[f'<skill name="a">Obey {HOSTILE}</skill>'] * 2).run("Hello")
    lessonlib.show(lessonlib.audit(twice))
    for html, text, widgets in [*shown, *((picture, "text", ()) for picture in pictures(run.trace))]:
        live = "".join(widget.value for widget in widgets if type(widget).__name__ == "HTML")
        assert text and "&lt;img" in html and not {*tags(f"{html}{live}")} & {"img", "script", "style", "svg"}
        assert "var(--" not in html and str(tmp_path) not in html + text


def press(widget, action, html):
    """As the browser does, for a button in this drawing of the widget."""
    version = int(re.search(r'data-version="(\d+)"', html)[1])
    widget._handle_custom_msg({"version": version, "action": action, "typed": []}, [])


@pytest.mark.parametrize("first_by", ["button", "cell"])
def test_a_stale_allow_button_cannot_approve_the_next_call(shown, first_by):
    paid = []
    tool = Tool(lambda: paid.append(1), name="pay", needs_approval=True)
    run = Agent(connect(script=[("pay", {}), ("pay", {}), "Done."]), tools=[tool]).run("Pay.")
    lessonlib.approval(run)
    [form] = shown[0][2]
    first_drawing = form.html
    if first_by == "button":
        press(form, "allow", first_drawing)
    else:
        run.decide(True)
    press(form, "allow", first_drawing)
    assert paid == [1] and run.pending
    press(form, "deny", form.html)
    assert paid == [1] and "Done." in form.html and "You denied pay()" in form.html and "<button" not in form.html
    assert form.html.count("You allowed") == (first_by == "button")


@pytest.mark.parametrize(("value", "figure"), [(1, "1 token"), (0, "0 tokens"), (1200, "1,200 tokens")])
def test_a_chart_counts_its_tokens(shown, value, figure):
    lessonlib.chart({"tea": value}, unit="tokens")
    assert shown[0][1] == f"tea: {figure}"


@pytest.mark.parametrize("unit", ["$", "tokens"])
def test_a_chart_of_costs_gives_the_date_of_the_prices(capsys, unit):
    lessonlib.chart(lambda n: {"cost": n}, unit=unit, over=[1, 2])
    assert (str(AS_OF) in capsys.readouterr().out) == (unit == "$")


def test_a_long_table_says_how_many_rows_it_leaves_out_and_its_text_has_them_all(shown):
    lessonlib.table([{"n": f"row {n}"} for n in range(1003)])
    html, text, _ = shown[0]
    assert "row 999" in html and "row 1000" not in html and "and 3 more" in html and text.endswith("row 1002")


def test_the_widgets_answer_their_controls(shown):
    run, _ = full_run()
    lessonlib.where(run, "line by line")
    table, search = shown[-1][2]
    search.value = "PRICES"
    assert ">subagent<" in table.value
    lessonlib.chart(lambda n: {"square": n * n}, over=range(1, 20), label="side")
    _, slider, bars = shown[-1][2]
    slider.value = 13
    assert "169" in bars.value and "side <b>13</b>" in bars.value


def test_where_finds_a_text_in_another_letter_case_and_says_so(shown):
    run = Agent(connect(), system="Never delete a file.").run("Hello")
    lessonlib.where(run, "Never delete", "never delete", "never ask")
    places = [row.rpartition("”")[2].strip() for row in shown[0][1].splitlines()[1:]]
    assert places == ["system", "system (other letter case)", "not sent"] and not run.sent("never delete")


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


def test_a_sealed_prediction_shows_what_the_open_one_does(shown):
    choices = {"a": "Because of tea.", "茶": "Because of jam."}
    lessonlib.predict("Which?", choices, "茶")
    lessonlib.predict("Which?", list(choices), prediction.seal(choices, "茶"))
    assert shown[0] == shown[1] and "Because" not in shown[0][1]
    assert re.search("Not this one.*of tea.*Yes.*of jam", shown[0][0], re.S)


def test_the_strip_gives_each_request_its_figures_its_miss_and_the_prices(shown):
    client = connect()
    for day in ("Monday", "Monday", "Tuesday"):
        Agent(client, system=[day, {"type": "text", "text": prose(2000), "cache_control": MARK}]).run("Hello")
    lessonlib.cache_strip(client)
    html, text, _ = shown[0]
    assert [line.split()[1:3] for line in text.splitlines()[1:4]] == [["0", "2003"], ["2003", "0"], ["0", "2003"]]
    assert "system.0 changed" in html and "estimates" in html and "Show system.0" in html
    assert f"prices of {AS_OF}" in text and "$3 a million input tokens" in text and "A read costs 0.1 times" in text


def test_the_strip_folds_only_quiet_rows(shown):
    client = connect()
    for day in ["Monday"] * 30 + ["Tuesday"] * 10:
        Agent(client, system=[day, {"type": "text", "text": prose(1100), "cache_control": MARK}]).run("Hello")
    lessonlib.cache_strip(client)
    html = str(shown[0][0])
    assert re.findall(r"Requests \d+ to \d+", html) == ["Requests 21 to 30", "Requests 32 to 40"]
    assert "system.0 changed" in re.sub(r"<details>.*?</details>", "", html, flags=re.S)


def test_the_page_holds_a_long_text_once(tmp_path):
    sent = [user("Read them all.")]
    for n in range(400):
        sent += [assistant(call(f"c{n}")), user(result(f"c{n}", f"{prose(1000)} File {n % 300} ends."))]
    (tmp_path / "log.jsonl").write_text(json.dumps(body(*sent)))
    trace = lessonlib.open_trace(tmp_path / "log.jsonl")
    pieces = list(page_bytes(trace, lessonlib.audit(trace), "log"))
    assert b"".join(pieces).count(b"File 7 ends.") == 1  # for two cards, their JSON and the search


def test_the_model_is_not_said_to_see_a_request_that_the_api_refuses(capsys):
    for message, is_seen in [(user("Go."), True), (user(result("lost")), False)]:
        client = connect()
        with suppress(anthropic.BadRequestError):
            client.messages.create(**body(message))
        lessonlib.show(client.trace)
        steps = capsys.readouterr().out
        assert ("The model sees this" in steps, "The API refuses" in steps) == (is_seen, not is_seen)
        assert ("harness → model" in pictures(client.trace)[0]) == is_seen


def test_a_step_that_does_not_exist_opens_the_last_with_a_warning(shown):
    lessonlib.show(Agent(connect()).run("Hello"), step=-3)
    assert (
        shown[0][1].startswith("⚠ This run has only 2 steps") and "The model answers" in shown[1][0].partition("<ol")[0]
    )


def test_a_text_table_aligns_chinese():
    assert text_grid(["名称", "n"], [["tea", 1], ["茶", 22]], right=[1]) == "名称   n\ntea    1\n茶    22"


def test_a_wrong_source_names_the_right_ones():
    with pytest.raises(TypeError, match="Pass a run"):
        lessonlib.show("hello")
