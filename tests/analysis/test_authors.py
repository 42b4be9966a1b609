"""Who wrote what, in traffic shaped like a real client's. The client's fixed openings are kept; the rest is ours."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.harness_tags import text_pieces
from lessonlib.messages.harness_text import asks_for_summary, is_summary, skill_bodies, users_words
from lessonlib.trace.conversations import Log
from lessonlib.views.cards import cards_of
from tests.helpers.support import assistant, body, call, result, text, user

REMINDER = "<system-reminder>\nIt is Monday.\n</system-reminder>"
BODY = "Base directory for this skill: /home/sam/.claude/skills/picnic\n\nPack a basket.\n"
COMMAND = "<command-message>tea</command-message>\n<command-name>/tea</command-name>\n<command-args>two</command-args>"
LOCAL = "<command-name>/cost</command-name>\n  <command-message>cost</command-message>\n  <command-args></command-args>"
KEPT = (
    "The following skills were invoked before.\n\n### Skill: tea\nPath: p:tea\n\nBrew.\n\n---\n\n"
    f"### Skill: picnic\nPath: p:picnic\n\n{BODY}"
)


def authors(*messages, from_claude_code=False):
    """Of each block of the last message."""
    exchange = Log().begin(body(*messages))
    exchange.from_claude_code = from_claude_code
    cards = cards_of(exchange.request.blocks(), exchange.conversation, 0, {})
    last = exchange.request.tails["messages"].blocks
    return [" + ".join(passage.author for passage in cards[block].passages) for block in last]


def bodies(*messages):
    return [(found.name, found.text) for found in skill_bodies(request_blocks(body(*messages)))]


def load(call_id, name, *following, stub="Launching skill: {}"):
    stored = user(result(call_id, stub.format(name)), *map(text, following))
    return [assistant(call(call_id, "Skill", skill=name)), stored]


@pytest.mark.parametrize("stub", ["Launching skill: {}", "Launching skill: {}\n\n" + REMINDER])
@pytest.mark.parametrize("written", [BODY, "Pack a basket.\n"])
def test_the_stub_is_the_harnesss_and_the_body_follows_it(stub, written):
    messages = [user("Go"), *load("a", "trips:picnic", written, "And hurry.", stub=stub)]
    assert authors(*messages) == ["harness", "skill file", "user"]
    assert bodies(*messages) == [("trips:picnic", "Pack a basket.")]


def test_a_second_load_counts_only_if_it_brings_the_body_again():
    first = [user("Go"), *load("a", "picnic", BODY)]
    again = load("b", "picnic", "(Re-invocation of /picnic, with new arguments.)", BODY)
    spared = load("b", "picnic", "Skill /picnic is already loaded above.", "Thanks.")
    assert authors(*first, *again) == ["harness", "harness", "skill file"] and len(bodies(*first, *again)) == 2
    assert authors(*first, *spared) == ["harness", "harness", "user"] and len(bodies(*first, *spared)) == 1


def test_two_loads_in_one_reply_each_get_their_body():
    calls = assistant(call("a", "Skill", skill="tea"), call("b", "Skill", skill="picnic"))
    stubs = [result("a", "Launching skill: tea"), result("b", "Launching skill: picnic")]
    found = bodies(user("Go"), calls, user(*stubs, text(BODY), text("Brew.")))
    assert found == [("picnic", "Pack a basket."), ("tea", "Brew.")]


def test_a_slash_command_is_the_users_and_only_a_skills_brings_a_body():
    output = "<local-command-stdout>Nothing spent.</local-command-stdout>\n"
    message = user(*map(text, [LOCAL, output, COMMAND, "Brew."]))
    assert authors(message) == ["user", "harness", "user", "skill file"] and bodies(message) == [("tea", "Brew.")]
    assert [users_words(block) for block in request_blocks(body(message))[:3]] == ["", "", "/tea two"]
    assert authors(user(text(LOCAL), text("Hello"))) == ["user", "user"]
    assert authors(user("<bash-stdout>a.txt</bash-stdout><bash-stderr></bash-stderr>")) == ["tool + tool"]


@pytest.mark.parametrize(
    "words",
    [
        "What is a <system-reminder> tag?",
        "<system-reminder> tags: who writes them?",
        "Why does <system-reminder>Be brief.</system-reminder> show in my log?",
        f"Explain this:\n```\n{REMINDER}\n```",
        'Wrap it in <skill name="x">…</skill>, or in <skill>.',
        "Fix my page:\n<details>\n<summary>\nMore\n</summary>\n</details>",
        "<summary>More</summary> does not fold. Why?",
        "/// <summary>\n/// Adds.\n/// </summary>\nint Add();",
        "Is <command-name>/tea</command-name> a tag?",
    ],
)
def test_a_tag_that_is_only_mentioned_leaves_the_users_words_whole(words):
    [block] = request_blocks(body(user(words)))
    assert authors(user(words)) == ["user"] and users_words(block) == words
    assert not bodies(user(words)) and not is_summary(block)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"{REMINDER}What is <system-reminder>?", "harness + user"),
        (f"What is <system-reminder>?\n{REMINDER}", "user + harness"),
        ("<system-reminder>\nNever write </system-reminder> yourself.\n</system-reminder>", "harness"),
        ('<skill name="x">\nStep one, and then it was cut', "skill file"),
        ("Hello <system-reminder>Be brief.</system-reminder>", "user or harness"),
        ("[Request interrupted by user]", "harness"),
    ],
)
def test_a_harnesss_text_is_told_from_the_words_beside_it(words, expected):
    assert authors(user(words)) == [expected]


def test_a_reminder_in_a_result_is_the_harnesss_only_at_its_edge_and_from_claude_code():
    def read(content, from_claude_code):
        return authors(user("Go"), assistant(call("a")), user(result("a", content)), from_claude_code=from_claude_code)

    assert read(f"tide: 4\n\n{REMINDER}", True) == ["tool + harness"]
    assert read(f"tide: 4\n\n{REMINDER}", False) == ["tool + tool or harness"]
    assert read(f"tide: 4\n{REMINDER}\nwind: 2", True) == ["tool"]


def test_a_clients_compaction():
    request = "CRITICAL: Respond with TEXT ONLY.\n\nYour task is to create a detailed summary of our talk."
    summary = (
        f"This session is being continued from a previous conversation.\n\n{REMINDER}\nSummary:\nWe had tea.\n\n"
        "If you need specific details from before, look them up."
    )
    asking, summarised = request_blocks(body(user(request), user(summary)))
    assert authors(user(request)) == ["harness"] and asks_for_summary(asking) and not users_words(asking)
    assert authors(user(summary)) == ["harness + model + harness"] and is_summary(summarised)
    assert not asks_for_summary(summarised)


def test_bodies_that_a_client_repeats_after_a_compaction():
    reminder, system = user(f"<system-reminder>\n{KEPT}</system-reminder>"), {"role": "system", "content": KEPT}
    assert bodies(reminder) == bodies(system) == [("tea", "Brew."), ("picnic", "Pack a basket.")]
    assert authors(reminder) == ["harness + skill file + skill file"]
    assert authors(user("Go"), system) == ["harness + skill file + skill file or harness"]


def test_the_line_after_a_tool_search_and_a_system_message_are_the_harnesss():
    found = user(result("a", [{"type": "tool_reference", "tool_name": "look"}]), text("Tool loaded."))
    assert authors(user("Go"), assistant(call("a", "ToolSearch")), found) == ["tool", "harness"]
    assert authors(user("Tool loaded.")) == ["user"]
    assert authors(user("Go"), {"role": "system", "content": "Be brief."}) == ["harness"]


FRAGMENTS = ["<system-reminder>", "</system-reminder>", "<summary>", "</summary>", '<skill name="x">', "</skill>"]


@given(st.lists(st.sampled_from([*FRAGMENTS, "\n", " ", "```", "tea", COMMAND, BODY, KEPT]), max_size=12))
def test_no_text_is_lost_or_doubled(fragments):
    whole = "".join(fragments)
    assert "".join("".join(piece.text for piece in text_pieces(whole)).split()) == "".join(whole.split())
