"""Each cause of a cache miss is the true one: take it away, and the read comes back."""

import json
from contextlib import suppress
from copy import deepcopy

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib import Agent, audit, cache_strip, connect, open_trace
from lessonlib.analysis.bills import bills_of
from tests.helpers.support import HOUR, MARK, assistant, body, call, definition, prose, result, text, user
from tests.helpers.traffic import captured, last_cause, last_miss, sent, tool_loop, usage

H = prose(1500)


def said(*requests):
    return last_cause(sent(*requests))


def standing(*system, tools="ab"):
    return body(tools=[definition(name) for name in tools], system=[*map(text, system), text(H, MARK)])


def asking(words, mark=MARK, question="Why?"):
    return body(user(text(words, mark), text(question)))


@pytest.mark.parametrize(
    ("requests", "sentence"),
    [
        ([standing(), standing(tools="a")], "what was tools.1 was removed: “b: Look.”"),
        ([standing(), standing(tools="acb")], "tools.1 was added: “c: Look.”"),
        ([standing(tools="abc"), standing(tools="bca")], "“a: Look.” moved from tools.0 to tools.2"),
        ([standing(tools="abc"), standing(tools="cba")], "“c: Look.” moved from tools.2 to tools.0"),
        ([standing("One.", "Two."), standing("One.")], "what was system.1 was removed: “Two.”"),
        ([standing("Be kind."), standing("Be  kind.\n")], "system.0 changed only in its white space, at “Be kind.”"),
        (
            [standing("Monday"), standing("Friday", tools="a")],
            "what was tools.1 was removed: “b: Look.”; system.0 changed: “Monday” became “Friday”",
        ),
        ([asking(H), 6, asking(H, question="How?")], "expired: 6 minutes passed, and the entry lasts 5m"),
        ([asking(H), 3, asking(H, None), 3, asking(H)], "expired: 6 minutes passed, and the entry lasts 5m"),
        ([asking(H), asking(H + "x"), 6, asking(H)], "expired: 6 minutes passed, and the entry lasts 5m"),
        ([asking(H, HOUR), 9, asking(H), 61, asking(H)], "expired: 61 minutes passed, and the entry lasts 1h"),
        ([asking(H)], "nothing was cached yet for this prefix"),
        ([asking("Hello")], "the prefix, about 5 tokens, is under the minimum of 1,024"),
        (
            [asking(H), 20, asking(H) | {"model": "claude-opus-4-8"}],
            "the model changed from claude-sonnet-4-6 to claude-opus-4-8, and each model has a cache of its own",
        ),
        ([asking(H), body(user(text(H, MARK), text(H, MARK))), asking(H)], None),
    ],
)
def test_the_strip_names_what_happened(requests, sentence):
    assert said(*requests) == sentence


def test_an_edit_under_a_mark_in_a_user_message_is_named_beside_an_expiry():
    assert said(asking(H), asking(H), 6, asking(f"New {H}")).startswith("messages.0.content.0 changed: “tea tea")
    assert said(asking(H), 6, asking(f"New {H}")).endswith("; expired: 6 minutes passed, and the entry lasts 5m")


@pytest.mark.parametrize(
    "change",
    [
        {"tools": [definition("a"), definition("late") | {"defer_loading": True}, definition("b")]},
        {"system": [text("x-anthropic-billing-header: cch=2"), text(H, MARK)]},
        {"thinking": {"type": "disabled"}, "output_config": {"effort": "high"}, "tool_choice": {"type": "auto"}},
    ],
)
def test_what_is_outside_the_prefix_breaks_nothing(change):
    request = standing() | {"cache_control": MARK}
    usage = sent(request, request | change).exchanges[-1].usage
    assert usage.read > 1500 and not usage.written


def test_a_run_of_calls_or_of_results_is_one_position_of_the_lookback():
    ids, start = [f"c{n}" for n in range(30)], user(H)
    later = body(start, assistant(*map(call, ids)), user(*map(result, ids)), cache_control=MARK)
    assert sent(body(start, cache_control=MARK), later).exchanges[-1].usage.read > 1500


def test_agents_that_take_turns_break_nothing():
    client = connect()
    for n, system in enumerate([H, prose(4000, "jam"), H]):
        Agent(client, system=system, cache=True).run(f"Hello {n}")
    assert not audit(client)


def test_a_window_that_drops_old_messages_is_a_break_each_time():
    turns = [message for n in range(12) for message in (user(f"{n} {prose(400)}"), assistant(f"Noted {n}."))]
    windows = [turns[n // 2 * 4 : 2 * n + 9] for n in range(8)]
    [found] = audit(sent(*(body(*window, system=H, cache_control=MARK) for window in windows)))
    assert "was removed" in found.message and found.requests == (3, 5, 7)


def test_two_breaks_are_two_findings_and_a_refusal_is_a_third():
    client = connect()
    for request in [standing("Monday"), standing("Friday"), standing("Friday", tools="ba"), body(user(" "))]:
        with suppress(anthropic.BadRequestError):
            client.messages.create(**request)
    assert [(each.kind, each.request) for each in audit(client)] == [
        ("refused", 4),
        ("cache-break", 3),
        ("cache-break", 2),
    ]


@pytest.mark.parametrize(("seconds", "words"), [(1200, "expired: 20 minutes"), (10, "The cause cannot be told")])
def test_with_real_usage_a_miss_that_nothing_explains_is_called_that(tmp_path, seconds, words):
    lines = []
    for n, when in enumerate([0, seconds]):
        request = body(system=[text(f"x-anthropic-billing-header: cch={n}"), text(H, MARK)])
        usage = {"input_tokens": 9, "cache_creation_input_tokens": 1700}
        lines.append({"timestamp": 1e9 + when, "request": {"body": request}, "response": {"body": {"usage": usage}}})
    (tmp_path / "log").write_text("\n".join(map(json.dumps, lines)))
    [found] = audit(open_trace(tmp_path / "log"))
    assert words in found.message and found.is_note == (seconds == 10)


def test_a_request_refused_for_its_bytes_is_never_tokenised(monkeypatch):
    monkeypatch.setattr("lessonlib.messages.blocks.text_tokens", lambda text: pytest.fail("It was tokenised"))
    with pytest.raises(anthropic.APIStatusError, match="maximum size"):
        connect(max_request_bytes=1000).messages.create(**body(user(H)))


EDITS = st.tuples(st.sampled_from(["add", "remove", "move", "change", "space"]), st.integers(0, 7), st.integers(0, 7))


def edited(blocks, edits):
    blocks = deepcopy(blocks)
    for n, (edit, here, there) in enumerate(edits):
        here %= len(blocks)
        if edit == "add":
            blocks.insert(here, f"New {n}.")
        elif edit == "move":
            blocks.insert(there % len(blocks), blocks.pop(here))
        elif edit == "remove":
            del blocks[here]
        else:
            blocks[here] += " " if edit == "space" else f" Edit {n}."
    return blocks


@settings(max_examples=120)
@given(
    st.lists(EDITS, max_size=3),
    st.sampled_from([0, 4, 6, 61]),
    st.sampled_from([MARK, HOUR]),
    st.sampled_from([0, 5, 25]),
)
def test_with_the_named_causes_undone_the_read_comes_back(edits, minutes, mark, notes):
    def request(blocks, marked):
        return body(user(*(text(words, mark if n == marked else None) for n, words in enumerate(blocks))), system=H)

    old = [f"Part {n}. {prose(60, f'word{n}')}" for n in range(8)]
    new = [*edited(old, edits), *(f"Note {n}." for n in range(notes))]
    first = request(old, len(old) - 1)
    trace = sent(first, minutes, request(new, len(new) - 1))
    written, miss = trace.exchanges[0].usage.written, last_miss(trace)
    assert (miss is None) == (trace.exchanges[1].usage.read == written)
    if miss is None:
        return

    def reads_again(changes, has_waited, is_far):
        index = {block: int(block.path.rpartition(".")[2]) for c in changes for block in (c.old, c.new) if block}
        blocks = [words for n, words in enumerate(new) if n not in {index[c.new] for c in changes if c.new}]
        for position, words in sorted((index[c.old], c.old.text) for c in changes if c.old):
            blocks.insert(position, words)
        marked = len(blocks) - 1 if is_far else min(len(old), len(blocks)) - 1
        return sent(first, minutes if has_waited else 0, request(blocks, marked)).exchanges[-1].usage.read == written

    has_expired, is_unreached = miss.expired_after is not None, miss.unreached is not None
    assert reads_again(miss.changes, not has_expired, not is_unreached)
    # Nor is any cause named without need.
    assert not miss.changes or not reads_again((), not has_expired, not is_unreached)
    assert not has_expired or not reads_again(miss.changes, True, not is_unreached)
    assert not is_unreached or not reads_again(miss.changes, not has_expired, True)


@pytest.mark.parametrize(("task", "is_blamed"), [("Look round the whole shop, and report.", False), ("Hello", True)])
def test_a_helper_with_most_of_its_parents_prompt_is_no_revision_of_the_parent(task, is_blamed):
    client = connect(script=[("delegate", {"task": "Look round the whole shop, and report."}), "All is well."])
    fields = {"tools": [definition("delegate")], "cache_control": MARK}
    client.messages.create(**body(user("Go"), system=f"Lead. {H}", **fields))
    client.messages.create(**body(user(task), system=f"Help. {H}", **fields))
    assert ("cache-break" in [finding.kind for finding in audit(client)]) == is_blamed


@pytest.mark.parametrize("other", [standing(tools="ac"), standing() | {"model": "claude-opus-4-8"}])
def test_an_agent_on_another_model_or_with_other_tools_breaks_nothing_though_it_opens_alike(other):
    assert audit(sent(standing(), other)) == []


@pytest.mark.parametrize(("added", "reads"), [(19, True), (20, False)])
def test_the_lookbacks_edge_is_where_the_sentence_puts_it(added, reads):
    later = [text(H), *(text(f"Note {n}.", MARK if n == added else None) for n in range(1, added + 1))]
    sentence = "no breakpoint is on the entry's last block, system.0, or on the 19 blocks after it"
    assert said(body(system=[text(H, MARK)]), body(system=later)) == (None if reads else sentence)


JAM = prose(1500, "jam")
MARKED = text(H, MARK)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ([MARKED], body(system=[text(JAM, MARK)]), "system.0 changed: “tea tea"),
        ([text(JAM, MARK), MARKED], body(system=[text(JAM, MARK), text(prose(1500, "bun"), MARK)]), "system.1 changed"),
        ([text(JAM), MARKED], body(system=[MARKED, text(JAM)]), "moved from system."),
        ([MARKED, text(JAM)], body(system=[text(JAM), MARKED]), "system.0 was added"),
        ([text("Hi."), MARKED], body(user(MARKED), system="Hi."), "moved from system.1 to messages.0.content.0"),
    ],
)
def test_a_marked_block_that_moves_or_is_rewritten_whole_is_named(before, after, words):
    assert words in said(body(system=before), after)


def test_the_model_that_replied_is_blamed_even_if_the_same_one_was_asked_for(tmp_path):
    replies = [usage(0, 1500) | {"model": model} for model in ("claude-opus-5", "claude-opus-4-8")]
    trace = captured(tmp_path, tool_loop(["a"], system=[MARKED], model="claude-opus-5"), replies, seconds=600)
    [note] = audit(trace)
    assert "from claude-opus-5 to claude-opus-4-8" in note.message and note.is_note


def test_a_prompt_that_is_rewritten_whole_lost_nothing():
    assert audit(sent(asking(H), asking(JAM))) == []


def test_each_row_says_which_lifetime_it_wrote(capsys):
    both = body(user(text(H, MARK)), system=[text(JAM, HOUR)])
    cache_strip(sent(asking(H), asking(H), asking(JAM, HOUR), both))
    rows = [line.partition("$")[0].split()[4:] for line in capsys.readouterr().out.splitlines()[1:5]]
    assert rows == [["5m"], [], ["1h"], ["1h+5m"]]


def test_a_breakpoint_stands_where_the_cached_tokens_end():
    tools = [definition("a", H) | {"cache_control": MARK}, definition("b", H) | {"defer_loading": True}]
    requests = [body(tools=tools), body(tools=tools, system=[MARKED]), body(user(JAM), tools=tools, cache_control=MARK)]
    bills = bills_of(sent(*requests).exchanges)
    assert [len(bill.marks) for bill in bills] == [1, 2, 2]
    assert [bill.marks[-1] for bill in bills] == pytest.approx([bill.cached for bill in bills], abs=1)


def test_an_attempt_without_a_reply_is_neither_a_miss_nor_a_cost():
    trace = sent(asking(H), asking(H + "x"))
    lost = trace.exchanges[1]
    lost.response, lost.status, lost.unanswered = {}, None, True
    assert last_miss(trace) is None and audit(trace).cost == trace.exchanges[0].usage.cost


@pytest.mark.parametrize(("first", "remark"), [(text(H, MARK), "Partial miss: "), (text(H), "Miss: ")])
def test_the_strip_tells_a_miss_that_still_read_something_from_one_that_read_nothing(first, remark, capsys):
    cache_strip(sent(*(body(system=[first, text(day + H, MARK)]) for day in ("Monday", "Tuesday"))))
    assert f"  {remark}system.1" in capsys.readouterr().out
