"""The conversations of a transcript, and which call started each subagent."""

from pathlib import Path
from typing import NamedTuple

from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import as_dict
from lessonlib.trace.claude_code import WARM_UP
from lessonlib.trace.continuation import Traits
from lessonlib.trace.conversations import hands_over
from lessonlib.trace.events import Conversation, Exchange
from lessonlib.trace.importers.transcripts.files import calling_id
from lessonlib.trace.importers.transcripts.rows import Row, TranscriptFile

# Some versions file their own calls as subagents, and begin the id with the purpose.
SUMMARISER_ID, SIDE_IDS = "acompact-", ("aprompt_suggestion-", "aside_question-")


class Origin(NamedTuple):
    agent: str  # the subagent's id
    call: str  # that of the call which started it, where a file says


class Subagents:
    def __init__(self, files: list[TranscriptFile]) -> None:
        self.main = Conversation(inferred=True)
        self._named: dict[tuple[Path, str], Conversation] = {}
        self._origins: dict[Conversation, Origin] = {}
        self._agent_calls = {agent: call for file in files for agent, call in file.agent_calls.items()}
        self._answered = {call for file in files for call in file.answered}

    def conversation_of(self, row: Row, before: Conversation | None, path: Path) -> Conversation:
        """`before` is the conversation of the row before it."""
        has_own_file = path.name.startswith("agent-")
        if not row.is_sidechain and not has_own_file:
            return self.main
        is_one_of_many = not row.agent and not has_own_file  # the oldest versions give a subagent no id
        if before and (row.parent or is_one_of_many):
            return before
        if is_one_of_many or (path, row.agent) not in self._named:
            subagent = self._named[path, row.agent] = Conversation("subagent", inferred=True)
            self._origins[subagent] = Origin(row.agent, calling_id(path) or self._agent_calls.get(row.agent, ""))
        return self._named[path, row.agent]

    def link(self, exchanges: list[Exchange]) -> int:
        """Give each subagent its parent. Returns how many ran and left no request."""
        firsts: dict[Conversation, Exchange] = {}
        callers: dict[str, Conversation] = {}  # by the id of the call
        unclaimed: dict[str, Block] = {}  # the calls for a new subagent that none is yet known to answer
        for exchange in exchanges:
            firsts.setdefault(exchange.conversation, exchange)
            for call in (block for block in exchange.reply if block.kind == "tool_use"):
                callers.setdefault(call.call_id, exchange.conversation)
                if call.name in exchange.conversation.subagents and not as_dict(call.data.get("input")).get("resume"):
                    unclaimed[call.call_id] = call
        origins = {subagent: self._origins[subagent] for subagent in firsts if subagent in self._origins}
        for origin in origins.values():
            unclaimed.pop(origin.call, None)
        uncalled = 0  # any of these may answer a call that is left unclaimed
        for subagent, origin in origins.items():
            words = Traits(firsts[subagent]).first_words
            call_id = origin.call or next((name for name in unclaimed if hands_over(unclaimed[name], words, True)), "")
            unclaimed.pop(call_id, None)
            if call_id in callers and not callers[call_id].descends_from(subagent):
                subagent.parent = callers[call_id]
            elif words == [WARM_UP] or origin.agent.startswith(SIDE_IDS):
                subagent.role = "side"
            elif self.main in firsts:
                subagent.role = "summariser" if origin.agent.startswith(SUMMARISER_ID) else "subagent"
                subagent.parent = self.main
            if subagent.role == "subagent" and not call_id:
                uncalled += 1
        return max(0, len(unclaimed.keys() & self._answered) - uncalled)
