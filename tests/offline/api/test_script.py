import pytest

from lessonlib import connect
from lessonlib.offline.api.endpoint import OfflineAPI
from tests.helpers.support import assistant, body, call, post, text, user

THINKING = {"type": "thinking", "thinking": "Look first.", "signature": "c2lnbmVk"}
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "tides"}}
RECORDED = [
    {"content": [THINKING, text("I will look."), call("toolu_real", city="Oslo")], "stop_reason": "tool_use"},
    {"content": [{"type": "redacted_thinking", "data": "abc"}, SEARCH], "stop_reason": "pause_turn"},
    {"content": [text("One, two")], "stop_reason": "stop_sequence", "stop_sequence": "three"},
    {"content": [], "stop_reason": "refusal"},
]


@pytest.mark.parametrize("recorded", RECORDED)
def test_a_recorded_reply_is_replayed_whole_and_streamed_alike(recorded):
    client = connect(script=[recorded, lambda request: recorded])
    whole = client.messages.create(**body(max_tokens=1))
    with client.messages.stream(**body()) as stream:
        streamed = stream.get_final_message()
    for reply in (whole, streamed):
        assert recorded.items() <= reply.model_dump(exclude_none=True).items()


def test_replayed_thinking_is_valid_under_another_system_prompt():
    first = body(model="claude-fable-5-2")
    recorded = post(OfflineAPI(), first).json()
    api, changed = OfflineAPI([recorded, "Bye."]), first | {"system": "Be brief."}
    history = [*first["messages"], assistant(*post(api, changed).json()["content"]), user("Go on")]
    assert post(api, changed | {"messages": history}).status_code == 200


def test_a_scripts_exception_travels_with_the_response():
    error = AssertionError("The runbook was never sent.")

    def reply(request):
        raise error

    response = post(OfflineAPI([reply]), body())
    assert (response.status_code, response.extensions["error"]) == (500, error)
