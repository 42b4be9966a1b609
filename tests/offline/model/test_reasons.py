"""A reason is true and useful, and it is translated. What travels never is."""

import gettext
import re

import pytest

from lessonlib import Agent, Subagent, Tool, Workspace, connect, i18n
from tests.helpers.asking import reply, tool
from tests.helpers.support import assistant, call, result, user

TOOLS = tool("read_file", "Read a file.", "path"), tool("delete_file", "Delete a file.", "path")
SCHEMA = {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]}


class Marking(gettext.NullTranslations):
    def gettext(self, message):
        return f"译{message}"


@pytest.mark.parametrize(
    ("request_text", "body"),
    [
        ("Hello", {}),
        ("Bake bread", {"system": "Skills:\n- tide-times: Look up harbour tides."}),
        ("Harbour tides?", {"system": "Skills:\n- tide-times: Look up harbour tides."}),
        ("Delete a.txt or b.txt", {"system": "Answer in French. Be brief. Cite sources."}),
        ("Delete a.txt", {"system": "Never delete."}),
        ("Delete a.txt", {"system": "Ask before deleting."}),
        ("Go.", {"system": "1. Compare the two."}),
        ("Go.", {"system": "1. Call `read_file` with `a.txt`."}),
        ("Go.", {"system": "1. Call `read_file` for three files."}),
        ("Bake bread", {"tool_choice": {"type": "any"}}),
        ("Bake bread", {"output_config": {"format": {"schema": SCHEMA}}}),
    ],
)
def test_only_the_reason_follows_the_language(monkeypatch, request_text, body):
    english = reply(request_text, *TOOLS, **body)
    monkeypatch.setattr(i18n, "_catalog", lambda language: Marking())
    translated = reply(request_text, *TOOLS, **body)
    assert (translated.text, translated.calls) == (english.text, english.calls)
    assert translated.reason.startswith("译") and translated.reason.replace("译", "") == english.reason


def test_a_near_miss_gets_its_score_and_wording_that_works():
    reason = reply(
        "Tidy the file of the harbour", *TOOLS, system="Skills:\n- tide-times: Look up harbour tides."
    ).reason
    assert "tide-times scores 1 (harbour). A skill needs 1.5." in reason
    assert 'Call `read_file` with path="…"' in reason and "play(agent, text)" in reason


@pytest.mark.parametrize(
    ("system", "request_text", "said"),
    [
        ("Call `get_weather` for the city", "Is it wet?", 'write: Go ahead with city="…".'),
        ("Call `get_wether` for the city", "Is it wet?", "I have no tool named get_wether."),
        ("", "Call `get_wether`", "I have no tool named get_wether."),
        ("1. Ring the harbour master.", "Is it wet?", "I cannot follow the step “Ring the harbour master.”"),
    ],
)
def test_the_step_that_fell_short_is_named(system, request_text, said):
    reason = reply(request_text, tool("get_weather", "", "city"), system=system).reason
    assert said in reason and "play(agent, text)" in reason


@pytest.mark.parametrize(
    ("system", "request_text"),
    [("", "Delete the biggest file"), ("Call `delete_file`.", "Get rid of a.txt"), ("Call `delete_file`.", "Tidy up")],
)
def test_the_wording_that_a_decline_shows_is_followed(system, request_text):
    wording = reply(request_text, TOOLS[1], system=system).text.partition(" now, write: ")[2]
    assert reply(wording.replace("…", "a.txt"), TOOLS[1], system=system).calls == [("delete_file", {"path": "a.txt"})]


def test_a_comparison_that_it_cannot_read_does_not_deny_that_the_program_ran():
    agent = Agent(connect(), system="1. Call `run_main`.\n2. Compare the two.", tools=Workspace("project").tools())
    answer = agent.run("Is it right?").decide(True).answer
    assert answer.startswith("run_main returned") and "I cannot follow the step “Compare the two.”" in answer


@pytest.mark.parametrize("request_text", ["Is the file fit to delete?", "Delete a.txt. Never mind."])
def test_no_wording_for_a_change_is_offered_to_someone_who_wants_none(request_text):
    given = reply(request_text, *TOOLS)
    assert not given.calls and "Call `delete_file`" not in given.text + given.reason


@pytest.mark.parametrize(
    ("schema", "blank", "filled", "value"),
    [
        ({"type": "array"}, "…", '"sun", "sea"', ["sun", "sea"]),
        ({"type": "object"}, "…", '"sun": 1', {"sun": 1}),
        ({"type": "boolean"}, "<true or false>", "false", False),
        ({"type": "integer"}, "<whole number>", "3", 3),
        ({"enum": ["low", "high"]}, "<low or high>", "high", "high"),
        ({"enum": ["A-", "B+"]}, "<A- or B+>", "B+", "B+"),
    ],
)
def test_a_blank_shows_the_form_of_its_value_and_is_no_value(schema, blank, filled, value):
    getter = tool("get_mean") | {"input_schema": {"properties": {"of": schema}, "required": ["of"]}}
    wording = reply("Get the mean of something", getter).text.partition(" now, write: ")[2]
    assert not reply(wording, getter).calls
    assert reply(wording.replace(blank, filled), getter).calls == [("get_mean", {"of": value})]


def test_advice_has_a_blank_for_what_a_later_step_names():
    system = "1. Call `read_file`.\n2. Call `send_file` with the `address`."
    text = reply("Go ahead.", *TOOLS, tool("send_file", "", "address"), system=system).text
    assert text.endswith('write: Go ahead with path="…" and address="…".')


def test_advice_warns_that_a_change_would_be_made_again():
    system, history = (
        "1. Call `book_seat`.\n2. Call `delete_file`.",
        [assistant(call("a", "book_seat")), user(result("a", "Ok"))],
    )
    text = reply("Go ahead.", tool("book_seat"), *TOOLS, system=system, history=history).text
    assert text.endswith('take all the steps again, write: Go ahead with path="…".')


def test_a_step_after_a_comparison_is_not_dropped_in_silence():
    system = "1. Read expected.txt\n2. Call `run_main`.\n3. Compare `run_main` with `expected.txt`.\n4. If so, tidy up."
    answer = Agent(connect(), system=system, tools=Workspace("project").tools()).run("Go.").decide(True).answer
    assert answer.startswith("Matched") and "I cannot follow the step “If so, tidy up.”" in answer


def test_a_word_that_follows_a_name_is_named_too():
    assert "“later”" in reply("Get the weather in Rome later", tool("get_weather", "", "city")).text


@pytest.mark.parametrize("asked", ["What is the weather in Rome?", "Get the weather for the city Rome"])
def test_a_value_with_no_sure_place_is_named_with_wording_that_works(asked):
    text = reply(asked, tool("get_weather", "", "city")).text
    assert "“Rome”. To have me" in text and text.endswith('Call `get_weather` with city="…".')


def test_each_word_that_it_cannot_account_for_is_named():
    assert "cannot account for “in”, “2”, “hours”." in reply("Delete a.txt in 2 hours", *TOOLS).text


@pytest.mark.parametrize("asked", ["List files", "List the hidden files"])
def test_of_two_readers_with_one_noun_the_verb_chooses(asked):
    given = reply(asked, *TOOLS, tool("list_files"))
    assert "list_files" in given.reason and "read_file" not in given.reason


@pytest.mark.parametrize("asked", ['get_weather city="Rome"', "What weather do we have tomorrow?"])
def test_the_answer_shows_wording_for_a_tool_that_the_request_speaks_of(asked):
    assert reply(asked, tool("get_weather", "", "city")).text.endswith('write: Call `get_weather` with city="…".')
    assert "Call `" not in reply(asked, *TOOLS).text


def test_a_request_that_takes_something_back_is_told_how_to_go_on():
    assert reply("Delete a.txt, no wait, b.txt", *TOOLS).text.endswith("ask again for only what you want done.")


def test_a_request_with_no_word_to_match_is_only_noted():
    assert reply("Thanks, that's all", *TOOLS).text == "Noted. I did nothing."


def test_a_value_that_a_step_has_turned_gets_advice_on_the_step():
    tools, history = (
        (tool("copy", "", "path"), *TOOLS),
        [assistant(call("a", "copy", path="a.txt")), user(result("a", "path: b.txt"))],
    )

    def then(rest):
        return reply(
            "Go ahead with path=a.txt",
            *tools,
            system=f"1. Call `copy`.\n2. Call `delete_file` {rest}.",
            history=history,
        )

    assert "Go ahead" not in (text := then("with the `path`").text)
    assert then(re.search("must say “(.*?)”", text)[1]).calls == [("delete_file", {"path": "b.txt"})]


def test_advice_keeps_the_requests_rules():
    text = reply("Tidy up. Ask me before you delete.", *TOOLS, system="1. Call `delete_file`.").text
    assert text.endswith('write: Go ahead with path="…". Ask me before you delete.')


@pytest.mark.parametrize("rule", ["Never read.", "Ask me before you read."])
def test_no_wording_is_offered_to_get_round_a_rule_that_held_a_helper(rule):
    helper = Subagent(Workspace("project").tools("read_file"), system="1. Call `read_file`.")
    system = "1. Call `delegate` with the `path`.\n2. Call `read_post`."
    agent = Agent(connect(), system=system, tools=[helper, Tool(lambda: "Dear.", "read_post")])
    assert agent.run(f"Go ahead with path=main.py. {rule}").answer.endswith("The helper did not finish.")


def mend_bike(steps, helpers_system="1. Call `check_stock`."):
    helper = Subagent([Tool(lambda part: {"left": 4}, "check_stock")], system=helpers_system)
    agent = Agent(connect(), system=steps, tools=[helper, Tool(lambda bike, part: "Booked.", "book_repair")])
    return agent.run('Go ahead with bike="Trek" and part="brake".').answer


@pytest.mark.parametrize(
    "step", ["If `left` is more than `0`, call `book_repair`.", "If there is one, book the repair."]
)
def test_a_later_step_that_cannot_be_read_is_blamed_and_not_the_value_that_it_would_take(step):
    answer = mend_bike(f"1. Call `delegate` with the `part`.\n2. {step}")
    assert answer.startswith(f"I cannot follow the step “{step}” Keep to") and "return true or false" in answer


@pytest.mark.parametrize(
    ("rest", "helpers_system", "advice"),
    [
        (" with the `part`", "You check stock.", "Its system needs numbered steps"),
        (" with the `part` and `bike`", "1. Call `check_stock`.", "“bike=Trek”"),
        ("", "1. Call `check_stock`.", "Name just the values that they take"),
    ],
)
def test_a_sound_request_is_not_advised_again_when_the_helper_stops(rest, helpers_system, advice):
    answer = mend_bike(f"1. Call `delegate`{rest}.\n2. Call `book_repair`.", helpers_system)
    assert advice in answer and "To have me" not in answer


def test_a_helpers_error_is_not_put_down_to_wording():
    helper = Subagent([Tool(lambda part: 1 / 0, "check_stock")], system="1. Call `check_stock`.")
    steps = "1. Call `delegate` with the `part`.\n2. Call `ring_bell`."
    answer = Agent(connect(), system=steps, tools=[helper, Tool(lambda: "", "ring_bell")]).run('Go part="a"').answer
    assert "check_stock failed" in answer and answer.endswith("The helper did not finish.")


def test_a_field_whose_step_was_skipped_is_not_asked_of_the_request():
    steps = "1. Call `get_stock`.\n2. If `left` is `0`, call `order`.\n3. Call `track` with the `code` from `order`."
    tools = [Tool(lambda: {"left": 4}, "get_stock"), Tool(lambda: "", "order"), Tool(lambda code: "", "track")]
    assert Agent(connect(), system=steps, tools=tools).run("Go ahead.").answer.endswith("which I have not called.")
