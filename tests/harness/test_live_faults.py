"""Whatever a live endpoint sends, the history stays sound, the run can go on, and the cap holds."""

import json
from contextlib import suppress

import anthropic
import pytest
from hypothesis import given, settings

from lessonlib import Agent, Subagent, Tool, connect, open_trace, scan_skills, score_descriptions
from tests.helpers.support import MARK, assistant, body, call, mutations, prose, text, user


def impatient(**settings):
    client = connect(live=True, **settings)
    client.max_retries = 0
    return client


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (b'{"content":[{"ty', "no whole Messages API message"),
        (b"", "no whole"),
        (b"[]", "no whole"),
        (b"\xff\xfe\xfa", "no whole"),
        (b'{"type":"error","error":{"message":"Busy"}}', "no whole"),
        (b'{"content":[{"type":"text","text":"\\ud800"}]}', "no whole"),
        (b'{"content":[{"type":"tool_use","id":"a","name":"f","input":{"n":NaN}}]}', "no whole"),
        ({"content": [{"type": "tool_use", "id": "z", "name": "f"}]}, "no whole"),
        ({"content": [{"type": "text", "text": None}]}, "no whole"),
        ({"content": [call("a"), call("a")]}, "no whole"),
        ({"content": [call("")]}, "no whole"),
        ({"content": [{"type": "tool_result", "tool_use_id": "a"}]}, "no whole"),
        ({"content": [None]}, "no whole"),
        (407, "proxy"),
        (408, "timed out"),
        (422, "status 422"),
    ],
    ids=ascii,
)
def test_a_bad_reply_interrupts_the_run_and_is_not_kept(server, fault, words):
    agent = Agent(impatient())
    server.fault = lambda body: fault
    run = agent.run("Hello")
    assert run.status == "interrupted" and words in run.problem and agent.messages == [user("Hello")]
    server.fault = lambda body: None
    assert run.resume().answer.startswith("Hello") and run.problem == ""


REPLY = {"content": [text("Let me look."), call("a", "look", path="x")], "stop_reason": "tool_use", "usage": {}}


@settings(max_examples=60)
@given(mutations(REPLY))
def test_no_reply_makes_a_run_raise_or_spoils_the_next(server, reply):
    replies = [json.dumps(reply).encode()]
    server.fault = lambda body: replies.pop() if replies else None
    agent = Agent(anthropic.Anthropic(max_retries=0))
    agent.run("Hello")
    assert agent.run("Hello").status == "done"


def test_a_blank_text_is_not_sent_back(server):
    server.fault = lambda body: {"content": [text(""), text("\n"), text("Hi.")]}
    agent = Agent(impatient())
    agent.run("Hello")
    assert agent.messages[1]["content"] == [text("Hi.")]


def test_a_refused_turn_is_not_sent_again(server):
    agent = Agent(impatient(), reminders="Be brief.")
    server.fault = lambda body: {"stop_reason": "refusal"} if "forbidden" in str(body) else None
    assert "taken out of the history" in agent.run("Something forbidden").problem
    agent.run("Hello")
    assert agent.run("More that is forbidden").status == "stopped"
    again = agent.run("Thank you")
    assert again.status == "done" and again.sent("Be brief.") and again.sent("Hello") and not again.sent("forbidden")


def test_a_refusal_leaves_a_call_that_has_run_in_the_history(server):
    replies = [{"content": [call("a", "pay")], "stop_reason": "tool_use"}, {"content": [], "stop_reason": "refusal"}]
    server.fault = lambda body: replies.pop(0) if replies else None
    agent = Agent(impatient(), tools=[Tool(lambda: "Receipt 77.", "pay")])
    assert agent.run("Pay.").status == "stopped"
    again = agent.run("Hello")
    assert again.status == "done" and again.sent("Receipt 77.")


def test_a_helper_that_is_cut_off_gives_its_parent_an_error_and_no_conclusion(server):
    server.fault = lambda body: None if body.get("tools") else {"stop_reason": "max_tokens"}
    run = Agent(impatient(), tools=[Subagent()], max_tokens=900).run("Delegate to a helper: say hello.")
    assert run.status == "done" and run.calls[0].is_error and "max_tokens" in run.calls[0].result
    assert [request["max_tokens"] for request in run.requests] == [900] * 3


def test_a_reply_that_is_cut_off_still_shows_what_was_said(server):
    server.fault = lambda body: {"content": [text("The tide is")], "stop_reason": "max_tokens"}
    assert Agent(impatient()).run("Hello").answer.startswith("The tide is [")


@pytest.mark.filterwarnings("error")
def test_a_block_that_the_sdk_does_not_know_is_kept_without_a_warning(server):
    content = [{"type": "novel", "depth": 3}, text("Hi.")]
    server.fault = lambda body: {"content": content}
    assert Agent(impatient()).run("Hello").agent.messages[1]["content"] == content


def test_a_summary_that_is_cut_off_interrupts_the_run_and_is_not_kept(server):
    history = [user("Hello"), assistant("Hello."), user("Again")]
    server.fault = lambda body: {"stop_reason": "max_tokens"}
    run = Agent(impatient(), messages=history, compact_at=1).resume()
    assert run.status == "interrupted" and "summary was empty or cut off" in run.problem
    assert run.agent.messages == history


@pytest.mark.parametrize(
    ("settings", "max_tokens", "waits"),
    [({}, 4096, (5, 600)), ({}, 60_000, (5, 2000)), ({"timeout": 7}, 60_000, (7, 7))],
)
def test_the_wait_grows_with_max_tokens_unless_the_client_has_its_own(server, settings, max_tokens, waits):
    seen = []
    hooks = {"request": [lambda request: seen.append(request.extensions["timeout"])]}
    client = anthropic.Anthropic(http_client=anthropic.DefaultHttpxClient(event_hooks=hooks), **settings)
    Agent(client, max_tokens=max_tokens).run("Hello")
    assert [(timeout["connect"], timeout["read"]) for timeout in seen] == [waits]


@pytest.mark.parametrize("fault", ["cut", "drop", "open stream"])
def test_a_reply_that_never_ends_counts_towards_the_cap(server, fault):
    client, kept = impatient(budget_dollars=0.01), []
    server.fault = lambda body: None if fault == "open stream" else fault
    with pytest.raises(anthropic.AnthropicError, match="the cap is"):
        for _ in range(5):  # each is worth $0.006
            with suppress(anthropic.APIConnectionError):
                kept.append(
                    client.messages.create(**body(user(prose(2000)), max_tokens=9, stream=fault == "open stream"))
                )
    assert len(server.seen) == 2


def test_an_open_stream_may_run_to_max_tokens_until_it_has_ended(server):
    client = impatient(budget_dollars=0.1)
    stream = client.messages.create(**body(max_tokens=10_000), stream=True)
    with pytest.raises(anthropic.AnthropicError, match="the cap is"):
        client.messages.create(**body())
    list(stream)
    assert client.messages.create(**body()).content


@pytest.mark.parametrize("value", [None, "5", float("nan"), -1])
def test_a_budget_that_is_no_number_is_named(server, value):
    with pytest.raises(ValueError, match="budget_dollars.*must be a number"):
        connect(live=True, budget_dollars=value)
    with pytest.raises(ValueError, match="budget_tokens"):
        connect(live=True).budget.tokens = value


COMPACTED = {
    "input_tokens": 23_000,
    "output_tokens": 1000,
    "iterations": [
        {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3500},
        {"type": "message", "input_tokens": 23_000, "output_tokens": 1000},
    ],
}


@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({"budget_dollars": 0.5, "model": "claude-sonnet-4-6"}, 0.6765),
        ({"budget_tokens": 100_000, "model": "local"}, None),
    ],
)
def test_the_cost_and_the_cap_count_every_iteration(server, settings, cost):
    agent = Agent(impatient(**settings))
    server.fault = lambda body: {"usage": COMPACTED}
    assert agent.run("Hello").trace.cost == pytest.approx(cost)
    assert agent.run("Hello").status == "interrupted"


ADVISED = [{"input_tokens": 10**6}, {"input_tokens": 10**6, "model": "claude-fable-5"}]


@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("claude-haiku-5-5", {"input_tokens": 100_000}, 0.01),
        ("claude-haiku-5-5", {"input_tokens": 1, "cache_read_input_tokens": 100_000, "output_tokens": 1000}, 0.0075005),
        ("claude-haiku-4-5", {"input_tokens": 0, "iterations": ADVISED}, 11),
    ],
)
def test_a_long_prompt_and_another_models_iteration_have_their_own_prices(tmp_path, model, usage, dollars):
    entry = {"request": {"body": body(model=model, cache_control=MARK)}, "response": {"body": {"usage": usage}}}
    (tmp_path / "log").write_text(json.dumps(entry))
    assert open_trace(tmp_path / "log").cost == pytest.approx(dollars)


@pytest.mark.parametrize("fault", [429, 400, "drop", b"{"])
def test_scoring_keeps_the_trials_that_were_paid_for(server, fault):
    skills, requests = scan_skills(), {f"Request {n}": None for n in range(5)}
    server.fault = lambda body: fault if len(server.seen) == 4 else None
    with pytest.warns(UserWarning, match="Unfinished, with 2 requests left"):
        card = score_descriptions(skills, requests, impatient())
    rest = score_descriptions(skills, card.untried, impatient())
    assert [trial.request for trial in card.trials + rest.trials] == list(requests) and card.problem
    assert "sample-key" not in card.summary
