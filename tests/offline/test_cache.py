import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HOUR, MARK, body, definition, prose, text, user

from lessonlib import connect, estimate_tokens
from lessonlib.analysis.cache_misses import cache_misses
from lessonlib.views.strip import miss_sentence

LONG = prose(1500)


def send(client, request):
    client.messages.create(**request)
    return client.trace.exchanges[-1].usage


def last_miss(client):
    return cache_misses(client.trace.exchanges)[-1]


def numbered(length, *marks):
    return body(user(*(text(f"Block {n}. {prose(100)}", MARK if n in marks else None) for n in range(1, length + 1))))


@pytest.mark.parametrize(("marks", "reads"), [((34,), True), ((35,), False), ((15, 35), True)])
def test_the_documented_lookback_case(marks, reads):
    client = connect()
    written = send(client, numbered(15, 15)).written
    assert written > 0
    assert send(client, numbered(max(marks), *marks)).read == (written if reads else 0)


@pytest.mark.parametrize(("mark", "minutes"), [(MARK, 5), (HOUR, 60)])
def test_an_entry_lives_from_its_last_use(mark, minutes):
    client, request = connect(), body(system=[text(LONG, mark)])
    written = send(client, request).written
    for _ in range(3):
        client.clock.advance(minutes=minutes - 1)
        assert send(client, request).read == written
    client.clock.advance(minutes=minutes)
    assert send(client, request).written == written
    assert last_miss(client).cause == "expired"


@pytest.mark.parametrize(
    ("model", "minimum"),
    [("claude-haiku-4-5", 4096), ("claude-sonnet-4-6", 1024), ("claude-opus-5", 512), ("claude-opus-9", 512)],
)
def test_a_prefix_under_the_minimum_is_silently_uncached(model, minimum):
    client = connect()
    assert send(client, body(model=model, system=[text(". " * (minimum - 10), MARK)])).written == 0
    assert last_miss(client).cause == "short"
    assert send(client, body(model=model, system=[text(". " * minimum, MARK)])).written >= minimum


PICTURE = {"type": "image", "source": {"type": "url", "url": "x"}}
TOOLS = [definition(description=LONG) | {"cache_control": MARK}]


@pytest.mark.parametrize(
    ("change", "kept", "reason"),
    [
        ({"model": "claude-opus-4-8"}, 0, "model_changed"),
        ({"tools": [definition("ring"), *TOOLS]}, 0, "tools_changed"),
        ({"system": [text("Changed.", MARK)]}, 1, "system_changed"),
        ({"speed": "fast"}, 1, "system_changed"),
        ({"tools": [*TOOLS, {"type": "web_search_20250305", "name": "web_search"}]}, 1, "system_changed"),
        ({"tool_choice": {"type": "any"}}, 2, "unavailable"),
        ({"thinking": {"type": "adaptive"}}, 2, "unavailable"),
        ({"output_config": {"effort": "low"}}, 2, "unavailable"),
        ({"messages": [user(text(LONG, MARK), PICTURE)]}, 2, "messages_changed"),
        ({"max_tokens": 5, "tool_choice": {"type": "auto"}}, 3, None),
    ],
)
def test_what_each_change_invalidates(change, kept, reason):
    client, request = connect(), body(user(text(LONG, MARK)), tools=TOOLS, system=[text(LONG, MARK)])
    previous = {"previous_message_id": client.messages.create(**request, diagnostics={}).id}
    reply = client.messages.create(**request | change, diagnostics=previous)
    assert reply.usage.cache_read_input_tokens // 1500 == kept
    assert (reply.diagnostics and reply.diagnostics.cache_miss_reason.type) == reason


def test_a_miss_names_the_first_differing_block():
    client = connect()
    for hour in ("09:00", "09:01"):
        send(client, body(system=[text("A helper."), text(f"It is {hour}."), text(LONG, MARK)]))
    miss = last_miss(client)
    assert miss.block.path == "system.1" and "“It is 09:00.” became “It is 09:01.”" in miss_sentence(miss)
    assert miss.lost_dollars == pytest.approx(miss.lost_tokens * (1.25 - 0.1) * 3 / 1e6)


def test_costs_follow_the_table():
    client, request = connect(), body(user(text(LONG, MARK)), system=[text(LONG, HOUR)])
    first, second = send(client, request), send(client, request)
    split = client.trace.exchanges[0].response["usage"]["cache_creation"]
    rest = 3 * first.uncached + 15 * first.output
    assert first.cost * 1e6 == pytest.approx(
        rest + 6 * split["ephemeral_1h_input_tokens"] + 3.75 * split["ephemeral_5m_input_tokens"]
    )
    assert second.cost * 1e6 == pytest.approx(rest + 0.3 * first.written) and min(split.values()) > 1500


@given(
    st.lists(
        st.tuples(st.integers(1, 40), st.sets(st.integers(1, 40), max_size=3), st.booleans(), st.integers(0, 7)),
        max_size=4,
    )
)
def test_read_plus_written_plus_uncached_is_the_total(requests):
    client = connect(script=["Noted."] * len(requests))
    for length, marks, automatic, minutes in requests:
        client.clock.advance(minutes=minutes)
        request = numbered(length, *marks) | ({"cache_control": MARK} if automatic else {})
        usage = send(client, request)
        assert usage.total == estimate_tokens(request) and usage.uncached > 0
