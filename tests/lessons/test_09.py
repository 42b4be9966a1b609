"""Lesson 9's rebuilt request, its breaks with and without their causes, and its slimming check."""

import re
from collections import Counter

import pytest

from lessonlib import show
from lessonlib.messages.blocks import FRAMING
from tests.helpers.lesson_runner import run_lesson

SOLUTION = '[tool for tool in settings["tools"] if tool.name in needed]'


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(9, "def slim")


def test_the_rebuild_has_the_reported_shape(lesson):
    request = lesson.request
    assert len(request["tools"]) == 26 and 38_000 < lesson.estimate_tokens(request) < 42_000
    assert ["cache_control" in block for block in request["system"]] == [False, True, True]
    *reminders, words = (block["text"] for block in request["messages"][0]["content"])
    assert len(reminders) == 3 and all(text.startswith("<system-reminder>") for text in reminders)
    assert words == "hello"
    assert max(lesson.layers, key=lesson.layers.get) == "tools"
    unmarked = [lesson.block(each["text"]) for each in request["system"]]
    assert lesson.estimate_tokens(request | {"system": unmarked}) == lesson.estimate_tokens(request)


def stepper_totals(run, capsys):
    """The tokens that the stepper gives for each part of the first request."""
    capsys.readouterr()
    show(run)
    first_step = re.split(r"(?m)^2\. ", capsys.readouterr().out)[0]
    totals = Counter()
    for part, tokens in re.findall(r"(?m)^\W+(tools|system|messages): .*?([\d,]+) tokens?:", first_step):
        totals[part] += int(tokens.replace(",", ""))
    return totals


def test_the_layers_agree_with_the_stepper(lesson, capsys):
    layers, shown = lesson.layers, stepper_totals(lesson.hello, capsys)
    in_messages = layers["reminders"] + layers["skills (the catalog)"] + layers["the user's words"]
    weighed = {"tools": layers["tools"], "system": layers["system"], "messages": in_messages}
    blocks = {**lesson.request, "messages": lesson.request["messages"][0]["content"]}
    for part, tokens in weighed.items():
        assert 0 <= shown[part] - tokens <= FRAMING["tool"] * len(blocks[part])


def test_the_rebuild_and_the_moved_catalog_have_the_measured_shapes(lesson):
    older, newer = lesson.measured["requests"]
    marks = ["cache_control" in block for block in lesson.request["system"]]
    assert (len(marks), sum(marks)) == (older["system_blocks"], older["marked_blocks"])
    assert (older["catalog_role"], newer["catalog_role"]) == ("user", lesson.news["role"])
    assert [exchange.status for exchange in lesson.both.trace.exchanges] == [400, 200]


def test_an_empty_mark_is_refused(lesson):
    assert "cache_control.type: Field required" in lesson.try_system([lesson.block("Hello.", {})])
    assert lesson.try_system([lesson.block("Hello.", lesson.MARK)]) == "accepted"


def test_caching_makes_tools_cheaper_but_no_smaller(lesson):
    first, *_, last = (exchange.usage for exchange in lesson.full.trace.exchanges)
    assert lesson.full.answer.startswith("Matched")
    assert last.cost < first.cost / 5 and last.total > first.total


def test_look_alikes_draw_the_call_away(lesson):
    assert lesson.choice(lesson.toolbox).startswith("search_web")
    distinct = [tool for tool in lesson.toolbox if tool.name not in ("search_web", "search_tickets")]
    assert lesson.choice(distinct).startswith("search_files")


def test_one_loader_wins_from_a_handful_of_skills(lesson):
    for how_many, winner in [(1, "one tool for each skill"), (5, "one loader and a catalog")]:
        sizes = lesson.standing_cost(how_many)
        assert min(sizes, key=sizes.get) == winner


def test_the_switches_keep_the_answer_and_each_place_wins_once(lesson):
    assert {run.answer for run in lesson.runs.values()} == {lesson.full.answer}
    system, reminder = lesson.writes("system"), lesson.writes("reminder")
    assert reminder["a skill changes"] < system["a skill changes"]
    assert system["a second conversation"] < reminder["a second conversation"]


def test_on_the_newest_models_only_a_reminder_can_bring_the_news(lesson):
    def greeted(place):
        agent = lesson.Agent(lesson.connect(model="claude-opus-5-6"), skills=lesson.library, catalog_in=place)
        agent.run("hello")
        return agent

    assert lesson.change_a_skill(greeted("reminder"), "reminder").status == "done"
    with pytest.raises(lesson.anthropic.BadRequestError, match="bound to a different"):
        lesson.change_a_skill(greeted("system"), "system")


def test_the_opening_message_lets_a_second_conversation_read_the_catalog(lesson):
    api, catalog = lesson.connect(), "\n".join(skill.line for skill in lesson.library.skills.values())
    for date in ["Today is Monday.", "Today is Tuesday."]:
        message = lesson.first_message([lesson.POLICY, catalog], [date], "hello")
        api.messages.create(model=api.model, max_tokens=50, system=lesson.SYSTEM, messages=[message])
    first, second = (exchange.usage for exchange in api.trace.exchanges)
    assert second.read == first.written and not second.written


def test_each_kind_of_content_is_in_its_home(lesson):
    first, *_, last = zip(*lesson.found.values(), strict=True)
    assert first == (["tools"], ["system"], [], ["messages"], ["messages"], ["messages"], ["messages"], [])
    assert last == (*first[:2], ["messages"], *first[3:])
    assert lesson.tidy.answer.startswith("Not run") and not lesson.home.processes


def test_the_check_slims_the_request_that_the_lesson_showed():
    lesson = run_lesson(9, 'check("slim"', as_built=False)
    settings = lesson.stock_settings(lesson.Workspace("project"))
    assert lesson.Agent(lesson.connect(), **settings).run("hello").requests[0] == lesson.request
    lesson.rerun(SOLUTION, {SOLUTION: 'settings["tools"]'})
    assert f"the goal is {lesson.GOAL:,}." in lesson.rerun('check("slim"')


@pytest.mark.parametrize(
    ("tools", "outcome"),
    [
        ('[tool.replace(description=tool.description.splitlines()[0]) for tool in settings["tools"]]', "passed"),
        ('settings["tools"][-3:-1]', "need delegate,"),
        ('[tool.replace(needs_approval=False) for tool in settings["tools"][-3:]]', "must wait for approval"),
        ("toolbox[-3:]", "not from the project"),
    ],
    ids=["short manuals", "a skipped step", "no approval", "another project's tools"],
)
def test_slimming_passes_only_while_the_task_succeeds(lesson, tools, outcome):
    with lesson.editing(SOLUTION, {SOLUTION: tools}):
        assert outcome in lesson.rerun('check("slim"')
