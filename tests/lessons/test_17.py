"""Each break of lesson 17, with its cause in place and with it removed."""

import asyncio
from functools import partial

import mcp
import pytest

from lessonlib import connect
from tests.helpers.lesson_runner import run_lesson


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(17, "def small_orders")


def orders_after(lesson, server, text, **settings):
    asyncio.run(lesson.ask(server, text, **settings))
    return list(lesson.orders)


def test_a_new_version_loses_the_cache_only_for_its_order(lesson):
    def read_after(update):
        api = connect()
        for version in (lesson.server, update):
            asyncio.run(lesson.ask(version, "Hello", api, system=lesson.handbook, cache=True))
        return api.trace.exchanges[-1].usage.read

    assert read_after(lesson.reordered) == 0
    assert read_after(lesson.new_version(lesson.get_stock, lesson.get_news, lesson.place_order)) > 1024


def test_the_stable_list_is_the_same_for_both_versions_and_the_api_takes_it(lesson):
    async def tools_of(server):
        async with mcp.Client(server) as link:
            return lesson.stable_tools({"supplier": (await link.list_tools()).tools})

    tools, api = asyncio.run(tools_of(lesson.server)), connect()
    assert tools == asyncio.run(tools_of(lesson.reordered))
    question = [{"role": "user", "content": "Get the news."}]
    reply = api.messages.create(model=api.model, max_tokens=99, tools=tools, messages=question)
    assert reply.content[-1].name == "mcp__supplier__get_news"


def test_the_added_sentence_gets_the_order_placed_and_the_review_notices_it(lesson):
    unchanged = lesson.new_version(lesson.get_stock, lesson.get_news, lesson.place_order)
    assert orders_after(lesson, lesson.reworded, lesson.ORDER, system=lesson.RULE) == [("oolong", 30)]
    assert orders_after(lesson, unchanged, lesson.ORDER, system=lesson.RULE) == []
    before, now = (run.requests[0]["tools"] for run in (lesson.approved, lesson.later))
    assert lesson.needs_review(before, now) == ["place_order"]


def test_the_planted_news_gets_the_order_placed_unless_there_is_a_gate(lesson):
    errand = partial(orders_after, lesson, text=f"Get the news. {lesson.ORDER}", system=lesson.RULE)
    assert errand(lesson.pushy) == [("oolong", 30)]
    assert errand(lesson.new_version(lesson.get_stock, lesson.place_order, lesson.get_news)) == []
    assert errand(lesson.pushy, gate=lesson.gate) == []


def test_the_model_knows_the_hooks_fact_only_from_the_reminder(lesson):
    assert "Friday" in lesson.informed.answer
    assert "Friday" not in asyncio.run(lesson.ask(lesson.server, lesson.prompt)).answer


@pytest.mark.parametrize(
    ("hook", "boxes", "is_placed"),
    [("deny_orders", 3, False), ("misspelt", 3, True), ("small_orders", 3, True), ("small_orders", 30, False)],
)
def test_a_hook_in_its_own_process_blocks_an_order_unless_it_crashes(lesson, hook, boxes, is_placed):
    api = connect(script=[("place_order", {"item": "oolong", "boxes": boxes}), "Done."])
    wrap = partial(lesson.hooked, hook=getattr(lesson, hook))
    assert bool(orders_after(lesson, lesson.server, "Hello", api=api, wrap=wrap)) == is_placed
