"""A saving is true: make the fix that the finding names, send it all again, and the bill falls by that much."""

from dataclasses import dataclass, replace
from functools import cache
from random import Random

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from lessonlib import Agent, Subagent, Tool, audit, connect
from lessonlib.messages.models import AS_OF
from tests.helpers.support import HOUR, MARK, assistant, body, call, definition, prose, result, text, user
from tests.helpers.traffic import captured, sent, tool_loop, usage

LONG = prose(22_000)
H = prose(2000, "oar")
OTHER_MODEL = {  # with the same tokenizer
    "claude-sonnet-4-6": "claude-opus-4-6",
    "claude-haiku-4-5": "claude-sonnet-4-6",
    "claude-opus-5": "claude-sonnet-5",
}
TASK = "Count the boats in harbour number {}, please."
STUB = "This is unchanged since it was last returned, above."


@dataclass(frozen=True)
class Harness:
    """A tool loop, with a switch for each fault that has a price."""

    results: tuple[tuple[str, int], ...] = (("jam", 50),) * 3
    model: str = "claude-sonnet-4-6"
    system: int = 5000
    marks: str = "both"
    for_an_hour: bool = False
    waits: tuple[int, ...] = ()
    stamps: bool = False
    idle: bool = False
    preloads: bool = False
    reloads: bool = False
    repeats: bool = True
    limit: int = 10**6
    switched: tuple[int, ...] = ()  # the turns that go to another model
    helpers: tuple[int, ...] = ()  # for each subagent, the minutes between its two requests

    def requests(self):
        mark = HOUR if self.for_an_hour else MARK
        fields = {"model": self.model, "tools": [definition(), definition("load_skill")]}
        fields["tools"] += [definition("almanac", prose(900))] * self.idle
        if self.marks in ("both", "top"):
            fields["cache_control"] = mark
        bodies = "".join(f'\n<skill name="s{n}">{prose(700, "rule")}</skill>' for n in range(2 * self.preloads))
        system = text(prose(self.system) + bodies, mark if self.marks in ("both", "system") else None)
        history = [user("Go.")]
        if self.helpers:
            yield body(*history, system=[text("Turn 0."), system], **fields)
        for n, minutes in enumerate(self.helpers):
            task = TASK.format(n)
            opening, own = user(text(task), text(prose(9000, f"fig{n}"))), {"system": H, "cache_control": mark}
            yield from [body(opening, **own), minutes, body(opening, assistant("Noted."), user("Go on."), **own)]
            history += [assistant(call(f"h{n}", "Task", prompt=task)), user(result(f"h{n}"))]
        for n, (word, size) in enumerate(self.results):
            content = prose(size, word)
            if size > 25_000 or (self.model == "claude-opus-5" and size > 16_000):  # its tokens are smaller
                content = prose(min(size, self.limit), word)
            if not self.repeats and size >= 1000 and (word, size) in self.results[:n]:
                content = STUB
            skill = prose(800, "step") if n == 0 or (n == 1 and self.reloads) else "Already loaded."
            calls = [call(f"c{n}"), call(f"s{n}", "load_skill", name="tides")]
            history += [assistant(*calls), user(result(f"c{n}", content), result(f"s{n}", skill))]
            model = OTHER_MODEL[self.model] if n in self.switched else self.model
            yield from self.waits[n : n + 1]
            yield body(*history, system=[text(f"Turn {n * self.stamps}."), system], **fields | {"model": model})

    def run(self):
        tasks = [("Task", {"prompt": TASK.format(n)}) for n in range(len(self.helpers))]
        return sent(*self.requests(), first_reply=tasks or "Noted.")

    def fixed(self, finding):
        if finding.kind == "cache-break":
            return replace(self, for_an_hour=True) if '"ttl": "1h"' in finding.fix else replace(self, stamps=False)
        if finding.kind == "uncached-prefix":
            assert "at the top level" in finding.fix
            return replace(self, marks="both" if self.marks == "system" else "top")
        changes = {
            "repeated-result": {"repeats": False},
            "oversized-result": {"limit": 6666 if self.model == "claude-opus-5" else 10_000},
            "unused-tools": {"idle": False},
            "preloaded-body": {"preloads": False},
            "loaded-twice": {"reloads": False},
        }
        return replace(self, **changes[finding.kind])


@cache
def cost(harness):
    return harness.run().cost


RESULTS = st.tuples(st.sampled_from(["jam", "bun"]), st.sampled_from([50, 3000, 12_000, 30_000]))
HARNESSES = st.builds(
    Harness,
    results=st.lists(RESULTS, min_size=3, max_size=6).map(tuple),
    model=st.sampled_from(["claude-sonnet-4-6", "claude-haiku-4-5", "claude-opus-5"]),
    system=st.sampled_from([5000, 15_000]),
    marks=st.sampled_from(["none", "system", "top", "both"]),
    waits=st.lists(st.sampled_from([0, 0, 2, 20, 90]), max_size=6).map(tuple),
    stamps=st.sampled_from([False, False, True]),
    idle=st.booleans(),
    preloads=st.booleans(),
    reloads=st.booleans(),
    switched=st.sampled_from([(), (), (1,), (2, 3, 4, 5)]),
    helpers=st.lists(st.sampled_from([1, 9]), max_size=3).map(tuple),
)


@settings(max_examples=25, phases=[Phase.explicit, Phase.generate])  # shrinking would take minutes
@given(HARNESSES)
@example(Harness(results=(("jam", 50),) * 21, idle=True))
@example(Harness(results=(("jam", 30_000),) * 4, marks="none", preloads=True, reloads=True))
@example(Harness(results=(("jam", 12_000),) * 4, stamps=True))
@example(Harness(results=(("jam", 12_000),) * 4, for_an_hour=True))
@example(Harness(waits=(0, 20, 20)))
@example(Harness(results=(("jam", 50),) * 21, idle=True, system=1500, marks="none", model="claude-haiku-4-5"))
@example(Harness(results=(("jam", 50),) * 21, idle=True, system=2000, marks="top", model="claude-haiku-4-5"))
@example(Harness(results=(("jam", 50),) * 5, waits=(0, 20, 20, 20, 20), switched=(2,)))
@example(Harness(results=(("jam", 50),) * 4, waits=(0, 20, 20, 20), switched=(2, 3)))
@example(Harness(helpers=(9, 9, 1), waits=(0, 20)))
@example(Harness(helpers=(9, 1, 1, 1, 1)))
@example(Harness((("jam", 3000),) * 6, marks="none", system=15_000, waits=(20, 90, 2, 2, 90, 90), helpers=(9, 9)))
@example(Harness(tuple((word, 6000) for word in "abcdef"), marks="system", system=15_000, waits=(0, 20, 0, 0, 20)))
@example(Harness((("jam", 50),) * 4, stamps=True, helpers=(9, 9), waits=(0, 0, 20, 20)))
def test_each_fix_saves_what_was_claimed_and_all_together_save_the_total(harness):
    trace = harness.run()
    findings, mended = audit(trace), harness
    slack, kinds = trace.cost / 200, {finding.kind for finding in findings}
    assert ("preloaded-body" in kinds, "loaded-twice" in kinds) == (harness.preloads, harness.reloads)
    assert sum(each.conversation.role == "subagent" for each in trace.exchanges) == 2 * len(harness.helpers)
    for finding in findings:
        if finding.saving:
            real = trace.cost - cost(harness.fixed(finding))
            assert finding.saving == pytest.approx(real, rel=0.03, abs=slack), finding
            assert finding.saving < trace.cost
            mended = mended.fixed(finding)
    for note in (finding for finding in findings if "One-hour marks" in finding.fix):
        gains = (cost(each) - cost(replace(each, for_an_hour=True)) for each in (harness, mended))
        assert note.is_note and any(gain < slack for gain in gains)  # they lose now, or once the rest is mended
    real = trace.cost - cost(mended)
    assert findings.saving == pytest.approx(real, rel=0.03, abs=slack)
    savings = [finding.saving for finding in findings if finding.saving]
    assert savings == sorted(savings, reverse=True)


def asking(n, mark=None, early=None):
    return body(user(f"Question {n}?"), system=[text(prose(1500, "jam"), early), text(LONG, mark)])


@pytest.mark.parametrize(
    ("wasteful", "mended", "fix"),
    [
        (asking, lambda n: asking(n, MARK), "Put cache_control on system.1"),
        (lambda n: asking(n, early=MARK), lambda n: asking(n, MARK, MARK), "Put cache_control on system.1"),
        (lambda n: body(user(LONG)), lambda n: body(user(text(LONG, MARK))), "on messages.0.content.0"),
        (
            lambda n: body(user(f"{LONG} Question {n}?")),
            lambda n: body(user(text(LONG, MARK), text(f"Question {n}?"))),
            "Split messages.0.content.0",
        ),
    ],
)
def test_twelve_uncached_repeats_of_a_long_prompt(wasteful, mended, fix):
    trace, better = sent(*map(wasteful, range(12))), sent(*map(mended, range(12)))
    [found] = audit(trace)
    assert (found.kind, found.requests) == ("uncached-prefix", tuple(range(2, 13))) and fix in found.fix
    assert found.saving == pytest.approx(trace.cost - better.cost, rel=0.01)
    assert ("its breakpoint is early, at system.0" in found.message) == bool(trace.exchanges[0].usage.written)
    assert audit(better) == []


def test_repeats_that_no_cache_could_have_served_are_no_finding():
    assert audit(sent(*(step for n in range(6) for step in (asking(n), 6)))) == []
    assert audit(sent(*(body(user("Why?"), system=f"{n} {LONG}") for n in range(6)))) == []
    assert audit(sent(*(body(user(f"{n}?"), system=prose(3000), model="claude-haiku-4-5") for n in range(20)))) == []


def test_six_identical_results_and_six_that_differ():
    [found] = audit(sent(*tool_loop([prose(20_000)] * 6, cache_control=MARK)))
    assert (found.kind, found.request, found.block.path) == ("repeated-result", 3, "messages.4.content.0")
    assert found.tokens == pytest.approx(15 * 20_000, rel=0.01)
    assert found.saving == pytest.approx(20_000 * (5 * 1.25 + 10 * 0.1) * 3e-6, rel=0.01)
    assert audit(sent(*tool_loop([f"{n} {prose(20_000)}" for n in range(6)], cache_control=MARK))) == []


def test_the_same_words_beside_another_picture_are_no_copy(tmp_path):
    def shot(data):
        return [text(prose(12_000)), {"type": "image", "source": {"type": "base64", "data": data}}]

    assert not audit(captured(tmp_path, tool_loop([shot("AA"), shot("BB")])[-1:]))
    assert audit(captured(tmp_path, tool_loop([shot("AA"), shot("AA")])[-1:]))


def test_a_copy_of_a_result_that_has_left_the_history_is_needed():
    [first], [second] = (tool_loop(results)[-1:] for results in ([prose(12_000)], ["[cleared]", prose(12_000)]))
    assert audit(sent(first, second)) == []


def test_real_usage_sets_the_size_and_the_rate_of_a_saving(tmp_path):
    requests = tool_loop([prose(20_000)] * 2, cache_control=MARK)
    hour = {"cache_creation": {"ephemeral_1h_input_tokens": 24_000}}
    replies = [usage(uncached=10), usage(0, 24_000, **hour), usage(24_000, 24_000, **hour)]
    [found] = audit(captured(tmp_path, requests, replies))
    assert found.saving == pytest.approx(24_000 * 2 * 3e-6, rel=0.01) and not found.caveats


def test_without_usage_a_marked_request_is_priced_as_the_cache_would_have_served_it(tmp_path):
    requests = tool_loop([prose(20_000)] * 4, cache_control=MARK)
    findings = audit(captured(tmp_path, requests))
    assert findings[0].saving == pytest.approx(audit(sent(*requests))[0].saving)
    assert "No usage was recorded" in repr(findings) and str(AS_OF) in repr(findings)


def test_a_model_with_no_known_price_gets_tokens_and_no_dollars():
    unlisted = {"model": "claude-sonnet-9"}
    changing = [body(system=[text(f"Day {n}."), text(LONG, MARK)], **unlisted) for n in range(2)]
    findings = audit(sent(*(asking(n) | unlisted for n in range(4)), *changing))
    assert {(each.kind, each.saving) for each in findings} == {("uncached-prefix", None), ("cache-break", None)}
    assert "$" not in repr(findings) and "is not known" in repr(findings) and findings.cost is None


def test_an_expiry_after_a_long_break_is_no_fault():
    [found] = audit(sent(asking(0, MARK), 90, asking(1, MARK)))
    assert found.is_note and found.saving is None and "no fault" in found.fix


@pytest.mark.parametrize(("window", "length", "pays"), [(9, 8, True), (5, 26, False)])
def test_a_sliding_window_is_weighed_against_keeping_the_history(window, length, pays):
    turns = [each for n in range(40) for each in (user(f"{n} {prose(400)}"), assistant(f"Turn {n} is noted. " * 3))]
    whole = [turns[: 2 * n + window] for n in range(length)]
    slid = [history[n // 2 * 4 :] for n, history in enumerate(whole)]
    trace, kept = (
        sent(*(body(*each, system=[text(LONG[:8000], MARK)], cache_control=MARK) for each in run))
        for run in (slid, whole)
    )
    real = trace.cost - kept.cost
    [found] = findings = audit(trace)
    assert (real > 0) == pays and ("Keep the history whole" in found.fix) == pays
    assert [findings.saving, found.saving or 0] == pytest.approx([max(real, 0)] * 2, rel=0.03)


def chat(turns, system=lambda n: H, reminder=lambda n: [], blocks=1, window=0, **fields):
    """Each reply is the same short word, and a reminder is sent only with the latest turn."""
    said = [[text(f"{n}.{k} {prose(800 // blocks, f'fig{n}')}") for k in range(blocks)] for n in range(turns)]
    for n in range(turns):
        history = [each for earlier in said[:n] for each in (user(*earlier), assistant("Noted."))]
        yield body(*[*history, user(*said[n], *reminder(n))][-window:], system=system(n), **fields)


def assert_saves(finding, trace, mended):
    assert finding.saving == pytest.approx(trace.cost - sent(*mended).cost, rel=0.03)


def test_a_window_that_slides_over_short_replies_is_one_history():
    trace = sent(*chat(20, window=9, cache_control=MARK))
    [found] = audit(trace)
    assert_saves(found, trace, chat(20, cache_control=MARK))


def test_a_reminder_that_is_sent_only_once_is_one_finding():
    trace = sent(*chat(8, reminder=lambda n: [text(f"It is 10:0{n}.")], cache_control=MARK))
    [found] = audit(trace)
    assert "was removed: “It is 10:00.”" in found.message and "added" not in found.message
    assert_saves(found, trace, chat(8, cache_control=MARK))


def test_a_mark_that_must_move_is_not_said_to_stay_on_one_block():
    requests = [*chat(14, reminder=lambda n: [text(f"It is 10:{n}.")])]
    trace = sent(*requests)
    [found] = audit(trace)
    assert "In each request" in found.fix and "top level" not in found.fix
    for request in requests[:-1]:
        request["messages"][-1]["content"][0] = request["messages"][-1]["content"][0] | {"cache_control": MARK}
    requests[-1]["messages"][-3]["content"][0] = requests[-2]["messages"][-1]["content"][0]
    assert_saves(found, trace, requests)


def test_conversations_that_share_a_prompt_need_a_mark_on_it_too():
    def talks(mark):
        for n in range(5):
            for history in ([user(f"{n}?")], [user(f"{n}?"), assistant("Noted."), user("Why?")]):
                yield body(*history, system=[text(LONG, mark)], **({"cache_control": mark} if mark else {}))

    trace = sent(*talks(None))
    [found] = audit(trace)
    assert "at the top level" in found.fix and "Put cache_control on system.0" in found.fix
    assert_saves(found, trace, talks(MARK))


@pytest.mark.parametrize("marks", [3, 4])
def test_a_fifth_mark_is_not_advised(marks):
    [found] = audit(sent(*chat(14, system=lambda n: [text(f"{k} {H}", MARK) for k in range(marks)])))
    assert ("take away an earlier one" in found.fix) == (marks == 4)


def test_a_fix_names_every_obstacle_that_its_saving_depends_on():
    [found] = audit(sent(*chat(6, system=lambda n: f"{H} Day {n}.", blocks=30, cache_control=MARK)))
    assert "unchanged" in found.fix and "Keep a breakpoint where the last request had one" in found.fix
    requests = enumerate(chat(8, system=lambda n: f"{H} Day {n}.", cache_control=MARK))
    findings = audit(sent(*(each | {"tools": [definition("a", f"v{n // 2}")]} for n, each in requests)))
    needs_both = {each.requests: "every one of these changes" in each.fix for each in findings}
    assert needs_both == {(2, 4, 6, 8): False, (3, 5, 7): True}


def test_a_switch_of_model_is_blamed_only_once():
    def switching(system):
        models = ["claude-opus-4-8"] * 3 + ["claude-opus-4-6"] * 5  # the first counts more tokens in a text
        return [
            each | {"model": model} for each, model in zip(chat(8, system, cache_control=MARK), models, strict=True)
        ]

    trace = sent(*switching(lambda n: f"Day {n}. {LONG}"))
    found, note = audit(trace)
    assert (found.requests, note.requests) == ((2, 3, 5, 6, 7, 8), (4,))
    assert_saves(found, trace, switching(lambda n: LONG))


def test_documents_with_the_same_words_in_another_order_share_no_tokens():
    words = [f"w{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(600)]
    documents = [" ".join(Random(n).choices(words, k=3000)) for n in range(5)]
    trace = sent(*(body(user(text(each, MARK)), system=H) for each in documents))
    [found] = audit(trace)
    assert_saves(found, trace, (body(user(text(each, MARK)), system=[text(H, MARK)]) for each in documents))


def test_a_date_in_one_long_line_of_chinese_loses_the_rest_of_it():
    rules = "".join(Random(1).choices("店员必须核对订单金额和退款期限后再答复顾客，。", k=3000))
    trace = sent(*(body(system=[text(f"今天是{n}日。{rules}", MARK)]) for n in range(4)))
    [found] = audit(trace)
    assert_saves(found, trace, [body(system=[text(rules, MARK)])] * 4)


@pytest.mark.parametrize("tools", [[], [definition()]])
def test_a_cut_that_takes_the_prefix_under_the_caches_minimum_is_not_advised(tools):
    def run(offered):
        requests = (body(user(f"{n}?"), system=[text(prose(700), MARK)], tools=offered) for n in range(25))
        return sent(*requests, first_reply=("read_file", {}))

    trace = run([*tools, definition("almanac", prose(600))])
    [found] = audit(trace)
    assert run(tools).cost > trace.cost
    assert (found.kind, found.is_note, found.saving) == ("unused-tools", True, None) and "minimum" in found.fix


def test_thinking_that_the_model_drops_is_not_blamed_on_a_setting():
    agent = Agent(
        connect(model="claude-haiku-4-5", script=[("look", {}), "Done."] * 2),
        system=LONG,
        tools=[Tool(lambda: H, name="look", description="Look.")],
        cache=True,
        options={"thinking": {"type": "enabled", "budget_tokens": 1024}},
    )
    agent.run("One")
    agent.run("Two")
    [found] = audit(agent)
    assert found.is_note and "thinking" in found.message and "clear_at_least" not in found.fix


def test_going_back_to_an_earlier_turn_pays_for_nothing_twice():
    first, second = (tool_loop([prose(3000), prose(3000, word)], cache_control=MARK) for word in ("jam", "bun"))
    assert audit(sent(*first, second[-1])) == []


@pytest.mark.parametrize("requests", [19, 20])
def test_unused_tools_are_a_note_until_the_run_is_long_enough(requests):
    tools = [definition(), definition("almanac", prose(900))]
    findings = audit(sent(*tool_loop(["Seen."] * (requests - 1), tools=tools, system=H, cache_control=MARK)))
    is_judged = requests == 20
    assert [(each.kind, each.is_note) for each in findings] == [("unused-tools", not is_judged)]
    assert bool(findings) == bool(findings.saving) == bool(findings[0].saving) == is_judged
    assert "almanac" in repr(findings) and ("No findings." in repr(findings)) != is_judged


@pytest.mark.parametrize(
    ("model", "dollars"),
    [("sonnet-4-20250514", 3), ("sonnet-4-5-20250929", 3), ("opus-4-1-20250805", 15), ("opus-4-5-20251101", 5)],
)
def test_the_models_of_older_transcripts_have_their_own_prices(tmp_path, model, dollars):
    trace = captured(tmp_path, [body(model=f"claude-{model}")], [usage(uncached=900, output_tokens=20)])
    assert audit(trace).cost == pytest.approx(dollars * (900 + 5 * 20) / 1e6)


def read_file(path):
    """Read a file."""
    return prose(3000)


def test_two_subagents_that_read_the_same_file_break_no_cache():
    script = []
    for task in ("Find the bugs in app.py", "Write docs for app.py"):
        script += [("delegate", {"task": task}), ("read_file", {"path": "app.py"}), "Done."]
    assert audit(Agent(connect(script=[*script, "Done."]), tools=[Subagent([read_file])], cache=True).run("Go.")) == []


def test_a_compaction_is_no_break_even_if_the_request_after_it_is_too_short_to_cache():
    def model(request):
        is_asked = isinstance(request["messages"][-1]["content"], str) and not request.get("tool_choice")
        return ("read_file", {"path": "app.py"}) if is_asked else f"Reply {len(agent.trace.exchanges)}."

    agent = Agent(connect(script=[model] * 20), tools=[read_file], cache=True, compact_at=3000)
    for turn in range(4):
        agent.run(f"Question {turn}")
    assert agent.trace.sent("<summary>") and audit(agent) == []
