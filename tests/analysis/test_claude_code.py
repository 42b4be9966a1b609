"""Advice on Claude Code's transcripts: only what its user can do is priced, and as they would have to do it."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from lessonlib import audit, cache_strip, open_trace
from lessonlib.trace.import_notes import Unrecorded
from tests.helpers.support import MARK, definition, prose
from tests.helpers.traffic import sent, tool_loop

SONNET, OPUS = "claude-sonnet-4-5", "claude-opus-4-5"


class Turn(NamedTuple):
    minute: int
    read: int
    written: int
    model: str = SONNET
    lifetime: str = "5m"
    diagnosis: str = "unavailable"
    speed: str = "standard"


def rows(turns, agent=None):
    parent = None
    for n, turn in enumerate(turns):
        counts = {"cache_read_input_tokens": turn.read, "cache_creation_input_tokens": turn.written, "input_tokens": 2}
        usage = counts | {"cache_creation": {f"ephemeral_{turn.lifetime}_input_tokens": turn.written}}
        usage["speed"] = turn.speed
        name, time = f"{agent}-{n}", datetime.fromtimestamp(1.8e9 + 60 * turn.minute, UTC).isoformat()
        reply = {"id": name, "model": turn.model, "content": [{"type": "text", "text": name}], "usage": usage}
        reply["diagnostics"] = {"cache_miss_reason": {"type": turn.diagnosis}}
        for role, message in [("user", {"content": f"Ask {name}."}), ("assistant", reply)]:
            row = {"type": role, "uuid": f"{role}-{name}", "parentUuid": parent, "message": message | {"role": role}}
            yield row | {"timestamp": time, "sessionId": "day", "isSidechain": bool(agent), "agentId": agent}
            parent = row["uuid"]


@pytest.fixture
def session(tmp_path):
    def opened(main, *helpers):
        (tmp_path / "day/subagents").mkdir(parents=True, exist_ok=True)
        files = {f"day/subagents/agent-{n}.jsonl": rows(turns, f"h{n}") for n, turns in enumerate(helpers)}
        for name, lines in {"day.jsonl": rows(main), **files}.items():
            (tmp_path / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return open_trace(tmp_path / "day.jsonl")

    return opened


@pytest.mark.parametrize("minutes", [1, 20])
def test_a_switch_of_model_is_blamed_on_the_model_whatever_the_clock_says(session, minutes):
    [note] = findings = audit(session([Turn(0, 0, 50_000), Turn(minutes, 0, 50_200, OPUS)]))
    assert f"from {SONNET} to {OPUS}" in note.message and "expired" not in note.message
    assert (note.is_note, note.saving, note.tokens, findings.saving) == (True, None, 50_000, 0)


@pytest.mark.parametrize("minutes", [1, 20])
def test_a_change_that_the_api_reports_is_named_and_is_no_expiry(session, minutes):
    later = [Turn(n * minutes, 0, 60_000 + n, diagnosis=f"{part}_changed") for n, part in [(1, "tools"), (2, "system")]]
    findings = audit(session([Turn(0, 0, 60_000), *later]))
    assert [(each.request, each.message.split()[-1]) for each in findings] == [(2, "tools."), (3, "system.")]
    assert not findings and not findings.saving


@pytest.mark.parametrize(("helpers", "pays"), [(0, True), (1, True), (5, False)])
def test_one_hour_marks_are_one_switch_and_every_subagent_pays_for_it(session, helpers, pays):
    def helping(lifetime):
        return [[Turn(1, 0, 20_000, lifetime=lifetime), Turn(2, 20_000, 300, lifetime=lifetime)]] * helpers

    trace = session([Turn(0, 0, 60_000), Turn(15, 0, 60_400)], *helping("5m"))
    switched = session([Turn(0, 0, 60_000, lifetime="1h"), Turn(15, 60_000, 400, lifetime="1h")], *helping("1h"))
    [found] = findings = audit(trace)
    gain = trace.cost - switched.cost
    assert (gain > 0) == pays == ("ENABLE_PROMPT_CACHING_1H" in found.fix) == bool(findings)
    assert [found.saving or 0, findings.saving] == pytest.approx([max(gain, 0)] * 2)


def test_a_subagent_of_unknown_price_leaves_it_open_whether_the_switch_pays(session):
    [found] = audit(session([Turn(0, 0, 60_000), Turn(15, 0, 60_400)], [Turn(1, 0, 2000, "claude-sonnet-9")]))
    assert found.is_note and found.saving is None and "cannot be shown to pay" in found.fix


def test_so_does_a_subagent_whose_file_is_missing(session):
    trace = session([Turn(0, 0, 60_000), Turn(15, 0, 60_400)])
    trace.remarks.append(Unrecorded("subagent", 1))
    findings = audit(trace)
    assert not findings and findings[0].saving is None and "The real cost was higher" in repr(findings)


def test_an_overnight_break_is_no_fault_and_no_part_of_a_saving(session):
    trace = session([Turn(0, 0, 60_000), Turn(10, 0, 60_100), Turn(20, 0, 60_200), Turn(740, 0, 60_300)])
    pauses, night = audit(trace)
    assert (pauses.requests, night.requests, night.is_note, night.saving) == ((2, 3), (4,), True, None)
    assert pauses.saving == pytest.approx((120_100 * 1.15 - (60_000 + 200 + 60_300) * 0.75) * 3e-6)


def test_an_hour_is_not_said_to_keep_a_prefix_that_also_got_shorter(session):
    [note] = audit(session([Turn(0, 0, 60_000), Turn(20, 0, 55_000)]))
    assert "expired" in note.message and note.is_note and note.saving is None


def test_misses_whose_cause_cannot_be_told_take_one_line(session, capsys):
    trace = session([Turn(n, 9000 * (n > 0), 20_000 + n) for n in range(4)], [Turn(1, 0, 9000), Turn(2, 0, 9100)])
    findings = audit(trace)
    cache_strip(trace)
    assert not findings and repr(findings).splitlines()[-2] == "Notes, which are no faults"
    assert [each.count("cannot be told") for each in (repr(findings), capsys.readouterr().out)] == [1, 1]
    assert len(findings[0].requests) == 4


@pytest.mark.parametrize("is_claude_code", [False, True])
def test_a_fix_in_the_harnesss_code_is_priced_only_for_who_can_edit_it(is_claude_code):
    fields = {"tools": [definition(), definition("almanac", prose(900))], "cache_control": MARK}
    trace = sent(*tool_loop([prose(26_000)] * 2 + ["Seen."] * 18, **fields))
    for exchange in trace.exchanges:
        exchange.from_claude_code = is_claude_code
    findings = audit(trace)
    priced = {each.kind for each in findings if each.saving and not each.is_note}
    assert len(findings) == 3 and ("permissions.deny" in repr(findings)) == is_claude_code
    assert priced == {"unused-tools", *["repeated-result", "oversized-result"] * (not is_claude_code)}
    assert (findings.saving == findings[0].saving) == is_claude_code


def test_one_hour_marks_are_not_credited_with_a_miss_that_a_change_of_speed_caused(session):
    turns = [Turn(0, 0, 50_000), Turn(6, 0, 50_200), Turn(12, 0, 50_400)]
    [found] = audit(session(turns))
    assert found.saving and "may save more" in found.fix
    [note] = audit(session([turns[0], turns[1]._replace(speed="fast")]))
    assert note.is_note and note.saving is None and "“speed” changed" in note.message
