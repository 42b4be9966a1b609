import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib import audit, open_trace, show
from lessonlib.analysis.steps import steps_of
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.trace.import_notes import Chosen, CutShort, Unrecorded
from lessonlib.trace.importers.transcripts.hashed_requests import hash_of
from lessonlib.views.stepper.page import page
from tests.helpers.support import JSON_VALUES, body, mutations, post
from tests.helpers.transcribing import MARK, MODEL, SYSTEM, TOOLS, Transcriber, a_day, words

HASHED, PLAIN = (Path(__file__).with_name(kind) / "kitchen.jsonl" for kind in ("hashed", "plain"))
PRICE = (1000 * 3 + 100 * 15) / 1e6  # of each reply
both_kinds = pytest.mark.parametrize("hashed", [True, False])


def unmarked(messages):
    return json.loads(json.dumps(messages).replace(f', "cache_control": {json.dumps(MARK)}', ""))


def histories(trace):
    return [unmarked(request["messages"]) for request in trace.requests]


def roles(trace):
    return [exchange.conversation.role for exchange in trace.exchanges]


def greeting(hashed, session="kitchen"):
    day = Transcriber(hashed, session)
    day.say(f"Hello from {session}")
    day.reply("Hello.", "Tea?")
    return day


def test_a_transcript_with_hashes_gives_each_request_as_it_was_sent():
    trace = open_trace(HASHED)
    assert (histories(trace), trace.problems, trace.remarks) == (a_day(True).sent, [], [])
    assert roles(trace) == [*["agent"] * 3, "subagent", "subagent", "agent", "summariser", "agent", "agent"]
    assert [each.fidelity for each in trace.exchanges] == [*["exact"] * 6, "partial", "exact", "exact"]
    assert {each.conversation.root for each in trace.exchanges} == {trace.exchanges[0].conversation}
    first = trace.requests[0]
    assert (first["system"], first["tools"]) == ([SYSTEM[0] | {"cache_control": MARK}], TOOLS)
    assert first["messages"][-1]["content"][-1]["cache_control"] == MARK and "betas" not in first
    assert trace.cost == pytest.approx(8 * PRICE)
    assert (trace.exchanges[-1].status, trace.exchanges[-1].error) == (529, "The kitchen is busy")


def test_an_older_transcript_gives_messages_and_usage_and_says_what_it_lacks():
    trace = open_trace(PLAIN)
    assert (histories(trace), trace.problems) == (a_day(False).sent, [])
    assert {(each.fidelity, each.unknown) for each in trace.exchanges} == {("partial", ("tools", "system"))}
    assert roles(trace) == [*["agent"] * 3, "subagent", "subagent", *["agent"] * 3]
    assert (trace.cost, trace.remarks) == (pytest.approx(7 * PRICE), [Unrecorded("compaction", 1)])
    assert [step.kind for step in steps_of(trace)].count("compaction") == 1


@pytest.mark.parametrize("path", [HASHED, PLAIN])
def test_a_transcript_is_saved_whole(tmp_path, path):
    trace = open_trace(path)
    trace.save(tmp_path / "saved.jsonl")
    again = open_trace(tmp_path / "saved.jsonl")
    assert again.requests == trace.requests and page(again, audit(again), "") == page(trace, audit(trace), "")


def act(day, action, places):
    """Each action ends with a reply, after which the user speaks."""
    n = len(day.sent)
    match action:
        case "read":
            day.read(*(f"text {n}.{k}" for k in range(1 + n % 3)))
        case "skill":
            day.load_skill()
        case "delegate":
            day.delegate(f"Count shelf {n}.")
        case "remind":
            day.remind(f"It is {n} o'clock.")
    rows = day.reply(f"Done with {n}.", "Anything else?")
    if action in ("compact", "compact and keep"):
        day.compact(f"Summary {n}.", rows if action == "compact and keep" else ())
        places.clear()
    if action == "rewind" and places:
        day.rewind(places[len(places) // 2])
    places.append(day.place())
    day.say(f"Next, {n}.")


ACTIONS = st.lists(
    st.sampled_from(["talk", "read", "skill", "delegate", "remind", "compact", "compact and keep", "rewind"]),
    min_size=1,
    max_size=7,
)


@settings(max_examples=60)
@given(st.booleans(), ACTIONS, st.booleans())
def test_any_day_comes_back_with_each_reply_once(tmp_path_factory, hashed, actions, rows_repeat):
    day, places = Transcriber(hashed), []
    day.say("Good morning.")
    for action in actions:
        act(day, action, places)
    if rows_repeat:
        day.rows += day.rows
    trace = open_trace(day.write(tmp_path_factory.mktemp("day")))
    assert (histories(trace), trace.problems) == (day.sent, [])
    assert trace.cost == pytest.approx(len(day.sent) * PRICE)
    assert {each.conversation.root for each in trace.exchanges} == {trace.exchanges[0].conversation}
    fidelities = {each.fidelity for each in trace.exchanges if each.conversation.role != "summariser"}
    assert fidelities == {"exact" if hashed else "partial"}


@settings(max_examples=80)
@given(st.sampled_from([HASHED, PLAIN]), st.data())
def test_no_damage_breaks_the_page_or_passes_for_exact(tmp_path_factory, path, data):
    folder = shutil.copytree(path.parent, tmp_path_factory.mktemp("damaged"), dirs_exist_ok=True)
    file = data.draw(st.sampled_from(sorted(each for each in folder.rglob("*.json*"))))
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    place = data.draw(st.integers(0, len(rows) - 1))
    is_request = rows[place].get("type") == "api-request"  # which says itself what it held
    rows[place] = data.draw(mutations(rows[place]) | JSON_VALUES)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    trace = open_trace(folder / path.name)
    assert "Steps" in page(trace, audit(trace), "log") and len(trace.exchanges) >= 6
    exact = [
        history for history, each in zip(histories(trace), trace.exchanges, strict=True) if each.fidelity == "exact"
    ]
    assert is_request or all(history in a_day(True).sent for history in exact)


@pytest.mark.parametrize(
    ("old", "unknown"), [("Warm the pot", ("messages",)), ("is new", ("messages",)), ("small", ("tools", "system"))]
)
def test_text_that_was_changed_afterwards_is_shown_and_is_not_exact(tmp_path, old, unknown):
    (tmp_path / "edited.jsonl").write_text(HASHED.read_text(encoding="utf-8").replace(old, "HIDDEN"), encoding="utf-8")
    trace = open_trace(tmp_path / "edited.jsonl")
    assert (trace.exchanges[1].fidelity, trace.exchanges[1].unknown) == ("partial", unknown)
    assert "HIDDEN" in json.dumps(trace.requests[1]) and len(trace.requests[1]["messages"]) == 3
    assert trace.remarks == [Unrecorded("compaction", 1), Unrecorded("subagent", 1)]  # it came without its folder


def test_numbers_and_broken_characters_are_hashed_as_javascript_writes_them():
    written = r'{"a":[0.00001,-0.0000015,1e-7,0.5],"b":"1e-05 \" \ud83d"}'
    assert hash_of(json.loads(written)) == hashlib.sha256(written.encode()).hexdigest()


def test_a_transcript_that_the_offline_api_answered_is_not_called_real(tmp_path):
    day = greeting(True)
    assert open_trace(day.write(tmp_path)).exchanges[0].real
    day.say("Think")
    day.reply(*post(OfflineAPI(), body(thinking={"type": "adaptive"})).json()["content"])
    assert not any(exchange.real for exchange in open_trace(day.write(tmp_path)).exchanges)


def test_an_attempt_that_got_no_reply_costs_nothing_and_is_nobodys_past(tmp_path):
    day = greeting(True)
    day.say("Again")
    day.ask()
    day.reply("Here.")
    trace = open_trace(day.write(tmp_path))
    first, lost, last = trace.exchanges
    assert (lost.status, last.previous, trace.cost) == (None, first, pytest.approx(2 * PRICE))


@both_kinds
@pytest.mark.parametrize(
    "error",
    [
        {"message": "Overloaded"},
        {"message": '529 {"type": "error", "error": {"message": "Overloaded"}}'},
        {"error": {"message": "Overloaded"}},
        {"error": {"type": "error", "error": {"message": "Overloaded"}}},
    ],
)
def test_an_attempt_that_was_refused_shows_the_apis_words_however_they_are_wrapped(tmp_path, hashed, error):
    day = greeting(hashed)
    day.say("Again")
    day.ask()
    day.row("system", subtype="api_error", error={"status": 529} | error)
    day.reply("Here.")
    trace = open_trace(day.write(tmp_path))
    assert [(each.status, each.error) for each in trace.exchanges] == [(200, ""), (529, "Overloaded"), (200, "")]
    assert trace.cost == pytest.approx(2 * PRICE)


@both_kinds
def test_a_dropped_connection_is_a_step_with_a_sentence(tmp_path, hashed, capsys):
    day = greeting(hashed)
    day.say("Again")
    day.ask()
    day.row("system", subtype="api_error", error={"cause": {"code": "FailedToOpenSocket"}})
    day.reply("Here.")
    show(open_trace(day.write(tmp_path)))
    assert "The request failed, and the file does not say why." in capsys.readouterr().out


def test_usage_that_was_noted_as_a_reply_began_is_said_to_be_too_low(tmp_path):
    day, early = greeting(False), {"input_tokens": 1000, "output_tokens": 3}
    for answer, stop_reason in (("Yes.", None), ("Warm the pot. " * 20, None), ("-" * 80, "end_turn")):
        day.say("Again")
        [row] = day.reply(answer, usage=early)
        row["message"]["stop_reason"] = stop_reason
    open_trace(day.write(tmp_path)).save(tmp_path / "saved.json")
    trace = open_trace(tmp_path / "saved.json")
    assert trace.remarks == [Unrecorded("output", 1)] and "real cost was higher" in page(trace, audit(trace), "")


def test_a_parent_that_names_no_row_leaves_the_history_in_part_unknown(tmp_path):
    day = greeting(False)
    day.say("Again", parentUuid="nowhere")
    day.reply("Here.")
    trace = open_trace(day.write(tmp_path))
    assert histories(trace) == day.sent and ["messages" in each.unknown for each in trace.exchanges] == [False, True]


@pytest.mark.parametrize("copies_lose_parents", [True, False])
def test_old_rows_written_again_after_a_compaction_do_not_bring_their_history_back(tmp_path, copies_lose_parents):
    day = greeting(False)
    copies = [row | ({"parentUuid": None} if copies_lose_parents else {}) for row in day.rows]
    day.compact("They met.")
    for words_said in ("Again", "And again"):
        day.rows += copies
        day.leaf = copies[-1]["uuid"]
        day.say(words_said)
        kept = day.reply("Here.")
    day.rows += copies
    hook = day.row("system", subtype="stop_hook_summary", parentUuid=copies[-1]["uuid"])
    day.compact("They met again.", kept)
    facts = day.rows[-2]["compactMetadata"]
    anchor = facts.pop("preservedMessages")["anchorUuid"]
    facts["preservedSegment"] = {"anchorUuid": anchor, "headUuid": kept[0]["uuid"], "tailUuid": hook["uuid"]}
    day.say("Goodbye")
    day.reply("Goodbye.")
    trace = open_trace(day.write(tmp_path))
    assert (histories(trace), trace.cost) == (day.sent, pytest.approx(4 * PRICE))


def test_two_rows_on_one_line_are_both_read(tmp_path):
    first, second, rest = PLAIN.read_text(encoding="utf-8").split("\n", 2)
    (tmp_path / "joined.jsonl").write_text(f"{first}\n{second}{rest}", encoding="utf-8")
    trace = open_trace(tmp_path / "joined.jsonl")
    assert (histories(trace)[:3], trace.problems) == (a_day(False).sent[:3], [])


def test_a_subagent_whose_task_was_not_written_down_has_its_history_in_part_unknown(tmp_path):
    day = greeting(False)
    day.say("Count")
    helper = day.delegate("Count the cups.")
    del helper.rows[0], day.rows[-1]["toolUseResult"]
    helper.rows[0]["parentUuid"] = None
    trace = open_trace(day.write(tmp_path))
    assert ["messages" in each.unknown for each in trace.exchanges] == [False, False, True, True]
    assert trace.exchanges[2].conversation.parent and not trace.remarks and "Steps" in page(trace, audit(trace), "")


def test_a_fork_whose_history_begins_in_another_file_has_it_in_part_unknown(tmp_path):
    day = greeting(False)
    day.say("Count")
    day.delegate("Count the cups.").rows.insert(0, {"type": "fork-context-ref", "parentLastUuid": day.rows[0]["uuid"]})
    trace = open_trace(day.write(tmp_path))
    assert ["messages" in each.unknown for each in trace.exchanges] == [False, False, True, True]


def test_rows_may_come_before_their_parents_or_stand_in_a_circle(tmp_path):
    day = greeting(False)
    day.read("Leaves.")
    day.reply("Read.")
    day.rows[-3], day.rows[-2] = day.rows[-2], day.rows[-3]
    assert histories(open_trace(day.write(tmp_path))) == day.sent
    day.rows[0]["parentUuid"] = day.leaf
    assert open_trace(day.write(tmp_path)).cost == pytest.approx(3 * PRICE)


@both_kinds
def test_a_parents_reply_in_a_subagents_file_counts_once(tmp_path, hashed):
    day = greeting(hashed)
    greeted = day.rows[-1]
    day.say("Count")
    helper = day.delegate("Count the cups.")
    helper.rows.insert(
        0, greeted | {"uuid": "copy", "requestId": "other", "isSidechain": True, "agentId": helper.agent}
    )
    trace = open_trace(day.write(tmp_path))
    assert roles(trace) == ["agent", "agent", "subagent", "subagent"] and trace.cost == pytest.approx(4 * PRICE)


@pytest.mark.parametrize("layout", ["own folder", "beside", "same file"])
def test_subagents_are_found_in_each_layout_and_never_another_transcripts(tmp_path, layout):
    for session in ("pantry", "kitchen"):  # their subagents have the same id
        day = greeting(False, session)
        day.say("Count")
        helper = day.delegate(f"Count the cups in the {session}.")
        name = f"{session}/subagents/agent-{helper.agent}.jsonl"
        if layout == "beside":
            day.files[f"agent-{session}.jsonl"] = day.files.pop(name)
        if layout == "same file":
            day.rows[-1:-1] = [{key: row[key] for key in row if key != "agentId"} for row in day.files.pop(name)]
        day.reply("Four.")
        path = day.write(tmp_path)
    trace = open_trace(path)
    assert (histories(trace), trace.remarks) == (day.sent, [])
    assert trace.exchanges[2].conversation.parent is trace.exchanges[0].conversation


def test_a_subagents_own_subagent_and_a_warm_up(tmp_path):
    day = greeting(True)
    day.say("Count")
    helper = day.delegate("Count the cups.")
    helper.say("And the saucers.")
    helper.delegate("Count the saucers.")
    warm_up = Transcriber(False, agent="b1", parent=day)
    warm_up.say("Warmup")
    warm_up.reply("Ready.")
    conversations = [each.conversation for each in open_trace(day.write(tmp_path)).exchanges]
    main, child, grandchild, side = dict.fromkeys(conversations)
    assert (child.parent, grandchild.parent, side.role, side.parent) == (main, child, "side", None)


def test_the_clients_own_replies_are_no_calls(tmp_path):
    day = greeting(False)
    day.say("/exit")
    day.row("assistant", message={"model": "<synthetic>", "role": "assistant", "content": [words("Nothing asked.")]})
    day.row("assistant", message={"model": "<synthetic>", "content": [words("Log in first.")]}, isApiErrorMessage=True)
    day.row("progress")
    day.say("Back")
    day.reply("Welcome.")
    trace = open_trace(day.write(tmp_path))
    assert len(trace.exchanges) == 2 and trace.sent("Nothing asked.") and not trace.sent("Log in first.")


def test_a_local_commands_output_travels_with_the_next_words(tmp_path):
    day = greeting(False)
    day.row("system", subtype="local_command", content="<local-command-stdout>Set model</local-command-stdout>")
    day.say("Back")
    day.reply("Welcome.")
    assert open_trace(day.write(tmp_path)).places("Set model") == [[], ["messages"]]


def test_a_compaction_may_keep_the_rows_from_a_head_to_a_tail(tmp_path):
    day = greeting(False)
    head = day.say("Keep me")
    [tail] = day.reply("Kept.")
    day.compact("Greetings were given.")
    boundary, summary = day.rows[-2:]
    segment = {"anchorUuid": summary["uuid"], "headUuid": head["uuid"], "tailUuid": tail["uuid"]}
    boundary["compactMetadata"]["preservedSegment"] = segment
    day.say("Back")
    day.reply("Welcome.")
    last = json.dumps(open_trace(day.write(tmp_path)).requests[-1])
    assert "Hello from" not in last
    assert last.index("Greetings were") < last.index("Keep me") < last.index("Kept.") < last.index("Back")


def test_a_call_for_a_title_is_paid_for_outside_the_conversation(tmp_path):
    day = greeting(True)
    side = Transcriber(False, "kitchen", "model-calls", day)
    day.files["kitchen/subagents/model-calls/calls.jsonl"] = day.files.pop("kitchen/subagents/agent-model-calls.jsonl")
    side.row("attachment", attachment={"type": "model_call", "source": "title", "sent": {"model": MODEL}})
    side.say("Name this day.")
    side.reply("Tea time")
    trace = open_trace(day.write(tmp_path))
    assert (roles(trace), trace.cost) == (["agent", "side"], pytest.approx(2 * PRICE))
    assert histories(trace)[1] == [{"role": "user", "content": [words("Name this day.")]}]


def test_the_output_of_stream_json_gives_a_subagent_its_parent(tmp_path):
    def row(role, block, parent=None):
        return {"type": role, "message": {"role": role, "content": [block]}, "parent_tool_use_id": parent}

    rows = [
        row("assistant", {"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {"prompt": "Count."}}),
        row("user", words("Count."), "toolu_1"),
        row("assistant", words("Four."), "toolu_1"),
        row("user", {"type": "tool_result", "tool_use_id": "toolu_1", "content": "Four."}),
        row("assistant", words("There are four.")),
    ]
    (tmp_path / "out.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    first, helper, last = (each.conversation for each in open_trace(tmp_path / "out.jsonl").exchanges)
    assert (helper.role, helper.parent, last) == ("subagent", first, first)


def test_rows_with_no_ids_or_usage_follow_one_another(tmp_path):
    rows = [{"type": role, "message": {"content": f"{role} {n}"}} for n in (1, 2) for role in ("user", "assistant")]
    for text in ("\n".join(map(json.dumps, [{"type": "summary"}, *rows])), json.dumps({"loglines": rows}, indent=2)):
        (tmp_path / "bare.jsonl").write_text(text)
        trace = open_trace(tmp_path / "bare.jsonl")
        assert [len(history) for history in histories(trace)] == [1, 3] and not trace.exchanges[0].measured


@pytest.mark.parametrize("path", [HASHED, PLAIN])
def test_a_file_that_is_still_being_written_opens(tmp_path, path):
    content = path.read_bytes()
    (tmp_path / "cut.jsonl").write_bytes(content[: content.index(b"The tea is ready")])
    trace = open_trace(tmp_path / "cut.jsonl")
    assert CutShort("cut.jsonl") in trace.remarks and not trace.problems and trace.cost == pytest.approx(3 * PRICE)


def test_a_folder_lists_its_transcripts_and_opens_the_newest_in_which_the_model_was_asked(tmp_path):
    project = tmp_path / "project"
    new = a_day(True, "new").write(project)
    greeting(False, "old").write(project)
    (project / "unasked.jsonl").write_text('{"type": "summary"}\n')
    os.utime(project / "unasked.jsonl", (2e9, 2e9))
    (project / "sessions-index.json").write_text("{}")
    trace = open_trace(project)
    [chosen] = trace.remarks
    assert isinstance(chosen, Chosen) and (chosen.opened, trace.requests) == ("new.jsonl", open_trace(new).requests)
    assert [each.title for each in chosen.transcripts] == ["", "Make some 茶, please.", "Hello from old"]
    assert open_trace(tmp_path).requests == open_trace(project / "new").requests == trace.requests
    with pytest.raises(ValueError, match="transcript with no request"):
        open_trace(project / "unasked.jsonl")
    with pytest.raises(ValueError, match="files that belong to it, is over the limit"):
        open_trace(new, max_bytes=new.stat().st_size)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_folder_that_windows_saved_again_opens_as_the_same(tmp_path, encoding):
    for file in shutil.copytree(HASHED.parent, tmp_path, dirs_exist_ok=True).rglob("*.json*"):
        file.write_text(file.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    trace, clean = open_trace(tmp_path), open_trace(HASHED)
    assert (trace.requests, roles(trace), trace.problems) == (clean.requests, roles(clean), [])


@pytest.mark.parametrize("path", [HASHED, PLAIN])
def test_each_exchange_says_that_it_is_claude_codes_even_after_saving(tmp_path, path):
    open_trace(path).save(tmp_path / "saved.jsonl")
    assert all(exchange.from_claude_code for exchange in open_trace(tmp_path / "saved.jsonl").exchanges)
    assert not any(
        exchange.from_claude_code for exchange in open_trace(HASHED.parents[1] / "version-2.jsonl").exchanges
    )
