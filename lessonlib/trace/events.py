"""What a trace holds: exchanges with the API, and notes on what happened off the wire."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from lessonlib.messages.blocks import Block, element_blocks
from lessonlib.messages.harness_text import asks_for_summary
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.usage import Usage, billed
from lessonlib.trace.harness_events import Event
from lessonlib.trace.request_store import Request, differences

# A side call is a client's own errand, such as a title or a probe of the quota. It has no parent.
Role = Literal["agent", "subagent", "summariser", "side"]
# Seen on the wire; rebuilt from a transcript, and verified by its hashes; or rebuilt as far as the file allows.
Fidelity = Literal["recorded", "exact", "partial"]


@dataclass(eq=False, repr=False)
class Conversation:
    """One conversation. That of a subagent or a summariser has a parent."""

    role: Role = "agent"
    parent: "Conversation | None" = None
    skills: tuple[str, ...] = ()  # on disk, whether or not they were sent
    subagents: tuple[str, ...] = ("delegate", "Task", "Agent")  # tools whose results a subagent wrote
    inferred: bool = False  # worked out from the requests, with no harness to leave notes
    last: "Exchange | None" = None

    @property
    def root(self) -> "Conversation":
        return self.parent.root if self.parent else self

    def descends_from(self, other: "Conversation") -> bool:
        """Is it that conversation, or a helper of it at any depth?"""
        return self is other or bool(self.parent and self.parent.descends_from(other))


@dataclass(eq=False, repr=False)
class Exchange:
    """One request and its answer. `status` is None if no answer was recorded."""

    request: Request
    conversation: Conversation
    previous: "Exchange | None" = None  # the conversation's last request that did not fail
    time: float | None = None
    real: bool = True  # False when the offline API answered
    accepted: bool = False  # a reply began to arrive, even if it never ended
    status: int | None = None
    response: Json = field(default_factory=dict)
    reason: str = ""  # the offline model's one line on why
    fidelity: Fidelity = "recorded"
    unknown: tuple[str, ...] = ()  # sections that the model had, and that are missing here in whole or in part
    unanswered: bool = False  # its file keeps every reply and has none to this, so it failed or was no message
    from_claude_code: bool = False
    _reply: tuple[Json, list[Block]] | None = None  # a response, and its blocks

    def __repr__(self) -> str:
        return f"<Exchange: status {self.status}, {self.usage}>"

    def join_conversation(self) -> None:
        """Become its latest exchange."""
        last = self.conversation.last
        is_repeat = last and last.status is None and last.request.tails == self.request.tails
        self.previous = last.previous if last and (last.has_failed or is_repeat) else last
        self.conversation.last = self
        if self.continues_thread and "messages" not in self.unknown:
            self.unknown += ("messages",)

    @property
    def model(self) -> str:
        """The one that the reply names, or else the one that was asked for. Empty if neither is known."""
        return str(self.response.get("model") or self.request.settings.get("model") or "")

    @property
    def error(self) -> str:
        """The API's message, if it refused."""
        message = as_dict(self.response.get("error")).get("message")
        return str(message or (f"status {self.status}" if (self.status or 0) >= 400 else ""))

    @property
    def continues_thread(self) -> bool:
        """Does the server hold the history, so that only the new turn was sent? Its messages are then `unknown`."""
        return as_dict(self.request.settings.get("thread")).get("type") == "continue"

    @property
    def has_failed(self) -> bool:
        return bool(self.error) or self.unanswered

    @property
    def is_whole(self) -> bool:
        """Is everything that the model had in this request? Only then does a block's absence mean anything."""
        return self.fidelity != "partial" and not self.unknown

    @cached_property
    def changes(self) -> tuple[list[Block], list[Block]]:
        """The blocks that this request dropped, and those that it added, since the one before it."""
        dropped, added = differences(self.previous.request if self.previous else None, self.request)
        return [] if self.continues_thread else dropped, added

    @property
    def added(self) -> list[Block]:
        return self.changes[1]

    @cached_property
    def summarises(self) -> bool:
        """Does it ask for a summary of the history?"""
        if self.conversation.role == "summariser":
            return True
        tail = self.request.tails["messages"]
        return bool(tail and tail.blocks and asks_for_summary(tail.blocks[-1]))

    @property
    def reply(self) -> list[Block]:
        response = self.response
        if not self._reply or self._reply[0] is not response:
            tail = self.request.tails["messages"]
            message = {"role": "assistant", "content": response.get("content")}
            self._reply = response, element_blocks("messages", tail.length if tail else 0, message)
        return self._reply[1]

    @property
    def measured(self) -> bool:
        return "input_tokens" in as_dict(self.response.get("usage"))

    @property
    def usage(self) -> Usage:
        """What the API reported. Without a report, the estimate, all of it uncached."""
        reported = as_dict(self.response.get("usage"))
        if self.has_failed and not reported:
            return Usage()
        if not self.measured:
            reported = reported | {"input_tokens": self.request.estimate}
        return billed(reported, self.model)


@dataclass(eq=False, repr=False)
class Note:
    conversation: Conversation
    event: Event


Entry = Exchange | Note
