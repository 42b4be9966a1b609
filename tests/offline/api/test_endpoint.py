import anthropic
import pytest

from lessonlib import Workspace, connect
from tests.helpers.asking import tool
from tests.helpers.support import MARK, body, definition, prose, text, user

READ = Workspace().tools("read_file")[0].definition


def strict():
    client = connect()
    client._strict_response_validation = True
    return client


@pytest.mark.parametrize("fields", [{}, {"tools": [READ]}, {"model": "claude-opus-5"}, {"max_tokens": 3}])
def test_a_stream_spells_out_the_same_message_and_is_recorded(fields):
    request, client = body(user("Read notes/a-rather-long-name.txt"), **fields), strict()
    whole = client.messages.create(**request)
    with client.messages.stream(**request) as stream:
        streamed = stream.get_final_message()
    assert streamed.model_dump(exclude_none=True) == whole.model_dump(exclude_none=True)
    assert client.trace.exchanges[0].response == client.trace.exchanges[1].response


def test_count_tokens_agrees_with_usage():
    request = body(tools=[READ], system="Be brief.")
    used = strict().messages.create(**request).usage.input_tokens
    del request["max_tokens"]
    assert strict().messages.count_tokens(**request).input_tokens == used


@pytest.mark.parametrize(
    ("words", "choice", "names"),
    [
        ("Read a.txt", {"type": "auto"}, ["read_file"]),
        ("Read a.txt", {"type": "none"}, []),
        ("Hello", {"type": "any"}, ["read_file"]),
        ("Read a.txt", {"type": "tool", "name": "ring"}, ["ring"]),
    ],
)
def test_tool_choice(words, choice, names):
    reply = strict().messages.create(**body(user(words), tools=[READ, definition("ring")], tool_choice=choice))
    assert [block.name for block in reply.content if block.type == "tool_use"] == names
    assert reply.stop_reason == ("tool_use" if names else "end_turn")


@pytest.mark.parametrize(("choice", "loads"), [({}, 2), ({"disable_parallel_tool_use": True}, 1)])
def test_parallel_calls_can_be_turned_off(choice, loads):
    system = "Skills:\n- tide-times: Look up tides.\n- moon-phase: Look up the moon."
    request = body(user("Use tide-times and moon-phase."), system=system, tools=[tool("load_skill", "", "name")])
    reply = strict().messages.create(**request, tool_choice={"type": "auto"} | choice)
    assert [block.name for block in reply.content] == ["load_skill"] * loads


def test_replies_are_cut_off():
    whole = strict().messages.create(**body()).content[0].text
    short = strict().messages.create(**body(max_tokens=3))
    assert (short.stop_reason, short.usage.output_tokens) == ("max_tokens", 3)
    assert whole.startswith(short.content[0].text) and short.content[0].text != whole
    stopped = strict().messages.create(**body(stop_sequences=["shall"]))
    assert (stopped.stop_sequence, stopped.content[0].text) == ("shall", whole.partition("shall")[0])


@pytest.mark.parametrize(
    ("fields", "inputs", "why"),
    [
        ({"stop_sequences": ["look", "will"]}, [], "stop_sequence"),
        ({"max_tokens": 60}, [{"at": "sea"}, {}], "max_tokens"),
    ],
)
def test_calls_are_lost_after_a_stop_sequence_and_cut_at_max_tokens(fields, inputs, why):
    reply = connect(script=[["I will look.", *[("look", {"at": "sea"})] * 3]]).messages.create(**body(**fields))
    assert ([block.input for block in reply.content[1:]], reply.stop_reason) == (inputs, why)


def test_zero_max_tokens_only_warms_the_cache():
    client, request = strict(), body(system=[text(prose(2000), MARK)])
    assert client.messages.create(**request | {"max_tokens": 0}).content == []
    assert client.messages.create(**request).usage.cache_read_input_tokens > 2000


def test_the_sdks_tool_runner_works_without_threads_and_is_told_so():
    @anthropic.beta_tool
    def get_weather(city: str) -> str:
        """Get the weather in a city."""
        return f"Rain in {city}."

    request = body(user('What is the weather in the city "Oslo"?'), tools=[get_weather])
    assert "Rain in Oslo" in connect().beta.messages.tool_runner(**request, thread=False).until_done().content[0].text
    with pytest.raises(anthropic.BadRequestError, match="thread=False"):
        connect().beta.messages.tool_runner(**request).until_done()


def test_a_script_that_runs_out_or_is_malformed_says_so():
    for script, words in [([], "no reply left"), ([{"name": "a"}], "tuple")]:
        with pytest.raises(anthropic.BadRequestError, match=words):
            connect(script=script).messages.create(**body())


def test_the_window_holds_the_reply_too():
    used = strict().messages.create(**body()).usage.input_tokens
    reply = connect(window=used + 3).messages.create(**body())
    assert (reply.stop_reason, reply.usage.output_tokens) == ("model_context_window_exceeded", 3)
    assert connect(window=used + 3).messages.create(**body(max_tokens=2)).stop_reason == "max_tokens"
    assert connect(window=used + 100).messages.create(**body(max_tokens=5000)).stop_reason == "end_turn"


def test_only_a_request_that_opted_in_can_be_compared_with():
    client = strict()

    def reason(first):
        reply = client.messages.create(**body(user("Bye")), diagnostics={"previous_message_id": first.id})
        return reply.diagnostics.cache_miss_reason.type

    assert reason(client.messages.create(**body())) == "previous_message_not_found"
    assert reason(client.messages.create(**body(), diagnostics={"previous_message_id": None})) == "messages_changed"
