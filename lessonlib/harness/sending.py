"""Send one request, and say in plain words what stopped it."""

from typing import TYPE_CHECKING, Any

import anthropic

from lessonlib.trace.blocks import Json
from lessonlib.trace.events import Lane, Note
from lessonlib.trace.recording import recorder_of, speaking
from lessonlib.trace.trace import Trace

if TYPE_CHECKING:
    from lessonlib.harness.agent import Agent

STOPS = {
    "max_tokens": "The reply was cut off at max_tokens. Raise it, or ask for less.",
    "refusal": "The model declined to go on. Reword the request.",
    "model_context_window_exceeded": "The window filled up during the reply. Compact the history.",
    "schema_enforcement_failed": "The model could not fit its reply to the schema. Simplify the schema.",
    "server_timeout": "The server ran out of time. Ask again.",
}
FAILURES = {
    401: "The API key was refused. Correct ANTHROPIC_API_KEY, and set agent.client = connect(live=True).",
    402: "The account has no credit left. Add some.",
    403: "The API key may not use this. Check its permissions.",
    404: "The model was not found; it may be misspelt or retired. Set agent.model to a current id.",
    429: "The API is limiting your rate (429). Wait a little.",
    529: "The API is overloaded (529). Wait a little.",
}


class NotSent(anthropic.AnthropicError):
    """The host held a request back. The SDK passes its own errors on, where it would disguise any other."""


def send(client: Any, request: Json, lane: Lane, traces: tuple[Trace, ...]) -> Json:
    recorder_of(client)
    with speaking(lane, traces):
        reply = client.messages.create(**request)
    if not isinstance(getattr(reply, "content", None), list):
        raise NotSent("The endpoint's reply is not a Messages API message. Check ANTHROPIC_BASE_URL.")
    return reply.to_dict(mode="json", warnings=False)


def note(agent: "Agent", traces: tuple[Trace, ...], kind: str, data: Json) -> None:
    recorder_of(agent.client).add(Note(kind, agent._lane, data), traces)


def interruption(error: Exception) -> str:
    """A plain message for a failure that can be put right outside the request. For any other, nothing."""
    if isinstance(error, anthropic.APIStatusError):
        # The server's own words are left to the trace, which takes any key out of them.
        fault = f"The API had a fault ({error.status_code}). Wait a little." if error.status_code >= 500 else ""
        cause = FAILURES.get(error.status_code, fault)
    elif isinstance(error, anthropic.APIConnectionError):
        cause = "The connection failed or was dropped. Check the network and ANTHROPIC_BASE_URL."
    elif isinstance(error, TypeError) and "authentication method" in str(error):
        cause = "The client has no API key. Give the agent a client that has one: agent.client = ..."
    else:
        cause = str(error) if isinstance(error, NotSent) else ""
    return cause and f"{cause} Then call run.resume(); no tool will run twice."
