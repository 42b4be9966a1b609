import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib import connect, estimate_tokens
from lessonlib.offline.api import diagnostics
from tests.helpers.support import HOUR, MARK, body, definition, prose, text, user

LONG = prose(1500)


def send(client, request):
    client.messages.create(**request)
    return client.trace.exchanges[-1].usage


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


@pytest.mark.parametrize(
    ("model", "minimum"),
    [("claude-haiku-4-5", 4096), ("claude-sonnet-4-6", 1024), ("claude-opus-5", 512), ("claude-opus-9", 512)],
)
def test_a_prefix_under_the_minimum_is_silently_uncached(model, minimum):
    client = connect()
    assert send(client, body(model=model, system=[text(". " * (minimum - 10), MARK)])).written == 0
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


def reason_after(first, second):
    client = connect()
    previous = {"previous_message_id": client.messages.create(**first, diagnostics={}).id}
    return client.messages.create(**second, diagnostics=previous).diagnostics


def test_diagnostics_count_the_tokens_from_the_first_change_on():
    first = numbered(5)
    assert reason_after(first, numbered(3)) is reason_after(first, numbered(7)) is None
    edited = numbered(5)
    edited["messages"][0]["content"][3]["text"] = "Edited."
    missed = reason_after(first, edited).cache_miss_reason.cache_missed_input_tokens
    assert missed == estimate_tokens(first) - estimate_tokens(numbered(3))


@pytest.mark.parametrize("more", [{"system": "Be brief."}, {"tools": [definition()]}])
def test_diagnostics_name_a_section_that_came_or_went(more):
    for first, second in ((body(), body(**more)), (body(**more), body())):
        assert reason_after(first, second).cache_miss_reason.type == f"{next(iter(more))}_changed"


def test_diagnostics_forget_old_requests_and_say_so(monkeypatch):
    monkeypatch.setattr(diagnostics, "MOST_REQUESTS", 3)
    client = connect()
    ids = [client.messages.create(**body(user(f"Note {n}")), diagnostics={}).id for n in range(5)]
    replies = [client.messages.create(**body(), diagnostics={"previous_message_id": ids[n]}) for n in (-1, 0)]
    reasons = [reply.diagnostics.cache_miss_reason.type for reply in replies]
    assert reasons == ["messages_changed", "previous_message_not_found"]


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
