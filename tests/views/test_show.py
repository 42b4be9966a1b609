import json
import re
from contextlib import suppress
from functools import partial
from html.parser import HTMLParser

import anthropic
import pytest

import lessonlib
from lessonlib import Agent, Tool, connect, scan_skills
from lessonlib.views.stepper.page import page_bytes
from lessonlib.views.stepper.still import still_picture
from lessonlib.views.stepper.trace_cards import TraceCards
from tests.helpers.support import TASK, assistant, body, call, definition, full_run, prose, result, user, write_skill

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


def test_a_long_list_of_tools_shows_its_first_few_and_any_that_a_search_has_found():
    tools = [definition("find"), *(definition(f"t{n}") | {"defer_loading": True} for n in range(30))]
    client = connect(script=[("find", {}), "Done."])
    send = partial(client.messages.create, model=client.model, max_tokens=200, tools=tools)
    [search] = send(messages=[user("Go")]).content
    found = result(search.id, [{"type": "tool_reference", "tool_name": "t7"}])
    send(messages=[user("Go"), assistant(search.to_dict()), user(found)])
    first, *_between, second, _reply = (pane(picture, "tools") for picture in pictures(client.trace))
    assert re.findall(r">(t\d+)<", first) == ["t0", "t1", "t2", "t3"] and "sent too: 26" in first
    assert ">t7<" in second and second.count('class="block"') == 5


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


def test_a_wrong_source_names_the_right_ones():
    with pytest.raises(TypeError, match="Pass a run"):
        lessonlib.show("hello")


def test_a_diff_counts_a_second_copy_of_a_block(shown):
    turn = [assistant("Done."), user("Go on.")]
    lessonlib.diff(body(user("Hello"), *turn), body(user("Hi"), *turn, *turn))
    lessonlib.diff(body(user("Hello"), *turn, *turn), body(user("Hi"), *turn))
    assert shown[0][1].startswith("3 blocks added, 1 dropped") and shown[1][1].startswith("1 block added, 3 dropped")


def test_a_diff_shows_a_reworded_tool_unfolded(shown):
    old = definition("order", "Place an order for some boxes of an item that the supplier has in stock.")
    lessonlib.diff(body(tools=[old]), body(tools=[old | {"description": f"{old['description']} Just call it."}]))
    lessonlib.diff(body(tools=[]), body(tools=[old]))
    reworded, added = (html for html, *_rest in shown)
    assert "Just call it." in reworded and "<details" not in reworded and "<details" in added
