import json
from itertools import count

import pytest

from lessonlib.trace import continuation
from lessonlib.trace.conversations import Log
from tests.helpers.support import MARK, assistant, body, call, definition, result, text, user
from tests.helpers.transcribing import SUMMARY_OPENING, SUMMARY_REQUEST

COMMAND = "find . -name '*.txt' -newer cups.md -print"
SUMMARY = "The user asked for tea.\n\n\nThe cups were counted, and there were four of them on the shelf by the door."


class Client:
    """Sends as Claude Code does, with an attribution block that is new in each request."""

    def __init__(self):
        self.log, self._sent = Log(), count()

    def send(self, *messages, reply=None, system="Main", tools=True, flag="", status=200):
        attribution = text(f"x-anthropic-billing-header: cch={next(self._sent)};{flag}")
        fields = {"system": [attribution, text(system)], "tools": [definition()] if tools else []}
        fields["metadata"] = {"user_id": json.dumps({"device_id": "d", "session_id": "s1"})}
        exchange = self.log.begin(body(*messages, **fields))
        exchange.status = status
        if status != 200:
            exchange.response = {"error": {"message": "No"}}
        elif reply:
            exchange.response = {"content": [text(reply)] if isinstance(reply, str) else [reply]}
        return exchange.conversation


@pytest.mark.parametrize("summary", [f"<analysis>Hm.</analysis><summary>{SUMMARY}</summary>", "Short.", None])
@pytest.mark.parametrize("summarisers_system", ["Main", "You write summaries."])
def test_a_conversation_stays_one_across_a_compaction(summary, summarisers_system):
    client = Client()
    main = client.send(user("Tea?"), reply="Yes.")
    client.send(user("Tea?"), assistant("Yes."), user("Now?"), reply="Now.")
    asking = user("Tea?"), assistant("Yes."), user(text("Now?"), text(SUMMARY_REQUEST))  # without the latest reply
    failed = client.send(*asking, system=summarisers_system, status=529)
    summariser = client.send(*asking, reply=summary, system=summarisers_system)
    kept = "Short." if summary == "Short." else SUMMARY.replace("\n\n\n", "\n")
    assert client.send(user(SUMMARY_OPENING + kept), user("More")) is main
    assert (summariser.role, summariser.parent, failed) == ("summariser", main, summariser)


def test_a_user_who_asks_for_a_summary_starts_no_summariser():
    client = Client()
    main = client.send(user("Tea?"), reply="Yes.")
    assert client.send(user("Tea?"), assistant("Yes."), user("Summarise our conversation so far")) is main


def test_side_calls_are_no_subagents_and_push_no_conversation_out():
    client, runs = Client(), call("a", "Bash", command=COMMAND)
    main = client.send(user("Tea?"), reply=runs)
    sides = [
        client.send(user(f"Is it safe, {n}? {COMMAND}"), reply="Yes", system="Judge", tools=False) for n in range(60)
    ]
    sides.append(client.send(user(text("Warmup", MARK)), reply="Ready", system="Explorer"))
    history = user("Tea?"), assistant(runs), user(result("a"))
    assert client.send(*history, reply="Done.") is main
    sides.append(client.send(*history, assistant(text("Done.", MARK)), user("Guess the next words"), reply="Jam"))
    assert client.send(*history, assistant("Done."), user(text("Thanks", MARK))) is main
    assert {(conversation.role, conversation.parent) for conversation in sides} == {("side", None)}


def test_a_conversation_without_tools_is_no_side_call_if_it_caches_its_history():
    assert Client().send(user(text("Tea?", MARK)), tools=False).role == "agent"


@pytest.mark.parametrize(
    ("starter", "flag"),
    [(call("a", "Agent", prompt="Count cups"), ""), (call("a", "Skill", skill="cups"), " cc_is_subagent=true;")],
)
def test_a_subagent_is_linked_to_the_conversation_that_called_it(starter, flag):
    client = Client()
    main = client.send(user("Tea?"), reply=starter)
    title = client.send(user("Name this chat: Count cups"), reply="Cups", system="Titles", tools=False)
    helper = client.send(user("Tools that can wait: none"), user("Count cups"), system="Helper", flag=flag)
    assert (helper.role, helper.parent, title.role) == ("subagent", main, "side")


def test_without_replies_a_subagent_is_known_from_its_parents_next_request():
    log, task = Log(), "Count the cups on every shelf of the kitchen."
    main, helper = log.begin(body(user("Tea?"))), log.begin(body(user(task)))
    assert helper.conversation.parent is None
    log.begin(body(user("Tea?"), assistant(call("a", "ask", words=task)), user(result("a"))))
    assert (helper.conversation.role, helper.conversation.parent) == ("subagent", main.conversation)


def test_a_retry_with_fewer_features_stays_in_its_conversation():
    client = Client()
    main = client.send(user("Tea?"), {"role": "system", "content": "Monday"}, status=400)
    assert client.send(user(text("Monday"), text("Tea?"))) is main


@pytest.mark.parametrize("has_replies", [True, False])
def test_each_thread_on_the_server_is_one_conversation(has_replies):
    log, conversations = Log(), []
    for name, before in ("a-", "b-", "ca", "db", "ec"):
        thread = {"type": "create"} if before == "-" else {"type": "continue", "previous_message_id": before}
        exchange = log.begin(body(user(name), thread=thread, system="Tea" if name in "ace" else "Jam"))
        if has_replies:
            exchange.status, exchange.response = 200, {"id": name}
        conversations.append(exchange.conversation)
    assert [conversations.index(conversation) for conversation in conversations] == [0, 1, 0, 1, 0]


def conversation_numbers(*calls):
    """Each call is a body and the text of its reply, or None where the file has no reply."""
    log, conversations = Log(), []
    for request, reply in calls:
        exchange = log.begin(request)
        if reply:
            exchange.status, exchange.response = 200, {"content": [text(reply)]}
        conversations.append(exchange.conversation)
    return [conversations.index(conversation) for conversation in conversations]


OTHER_AGENTS = pytest.mark.parametrize("other", [{"model": "claude-opus-4-6"}, {"tools": [definition()]}])
ANSWER = "Warm the pot first, and then let the leaves stand for four minutes."


@OTHER_AGENTS
@pytest.mark.parametrize("reply", [ANSWER, None])
@pytest.mark.parametrize("order", ["aabb", "abab", "abba"])
def test_agents_that_say_the_same_on_other_models_or_tools_are_two_conversations(other, reply, order):
    turns = [[user("Tea?")], [user("Tea?"), assistant(ANSWER), user("Why?")]]
    calls = [
        (body(*turns[order[:n].count(name)], **(other if name == "b" else {})), reply) for n, name in enumerate(order)
    ]
    assert conversation_numbers(*calls) == [order.index(name) for name in order]


@OTHER_AGENTS
def test_another_agent_that_opens_with_an_example_reply_goes_on_from_nobody(other):
    example = body(user("Tea?"), assistant("No."), user("Jam?"), **other)
    assert conversation_numbers((body(user("Tea?")), ANSWER), (example, "Yes.")) == [0, 1]


@OTHER_AGENTS
@pytest.mark.parametrize("reply", [ANSWER, None])
def test_a_conversation_stays_one_when_its_model_or_tools_change(other, reply):
    later = body(user("Tea?"), assistant(ANSWER), user("Why?"), **other)
    assert conversation_numbers((body(user("Tea?")), reply), (later, reply)) == [0, 0]


def test_a_refused_request_may_be_tried_again_on_another_model():
    log = Log()
    refused = log.begin(body(user("Tea?")))
    refused.status = 529
    assert log.begin(body(user("Tea?"), model="claude-opus-4-6")).conversation is refused.conversation


def test_a_new_request_is_read_once_however_many_conversations_there_are(monkeypatch):
    def reads(earlier):
        log, texts = Log(), []
        for n in range(earlier):
            exchange = log.begin(body(user(f"Question {n}")))
            exchange.status, exchange.response = 200, {"content": [text(f"{ANSWER} {n}")]}
        monkeypatch.setattr(continuation, "_one_line", lambda words: texts.append(words) or words)
        log.begin(body(user("Something new")))
        return texts.count("Something new")

    assert reads(1) == reads(50) == 1
