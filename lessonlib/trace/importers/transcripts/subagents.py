"""The conversations of a transcript, and which call started each subagent."""

from pathlib import Path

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


class Subagents:
    def __init__(self) -> None:
        self._main = Conversation(inferred=True)
        self._named: dict[tuple[Path, str], Conversation] = {}
        self._origins: dict[
            Conversation, tuple[str, str]
        ] = {}  # a subagent's id, and that of its call if its file says

    def conversation_of(self, row: Row, before: Conversation | None, path: Path) -> Conversation:
        """`before` is the conversation of the row before it."""
        has_own_file = path.name.startswith("agent-")
        if not row.is_sidechain and not has_own_file:
            return self._main
        is_one_of_many = not row.agent and not has_own_file  # the oldest versions give a subagent no id
        if before and (row.parent or is_one_of_many):
            return before
        if is_one_of_many or (path, row.agent) not in self._named:
            conversation = self._named[path, row.agent] = Conversation("subagent", inferred=True)
            self._origins[conversation] = row.agent, calling_id(path)
        return self._named[path, row.agent]

    def side_conversation(self, is_for_summary: bool, source: Conversation | None) -> Conversation:
        if is_for_summary:
            return Conversation("summariser", source or self._main, inferred=True)
        return Conversation("side", inferred=True)

    def link(self, exchanges: list[Exchange], files: list[TranscriptFile]) -> int:
        """Give each subagent its parent. Returns how many ran and left no request."""
        calls: dict[str, tuple[Conversation, Block]] = {}
        firsts: dict[Conversation, Exchange] = {}
        for exchange in exchanges:
            firsts.setdefault(exchange.conversation, exchange)
            for block in exchange.reply:
                if block.kind == "tool_use":
                    calls.setdefault(block.call_id, (exchange.conversation, block))
        agent_calls = {agent: call for file in files for agent, call in file.agent_calls.items()}
        answered = {call for file in files for call in file.answered}
        waiting = {name: call for name, (conversation, call) in calls.items() if call.name in conversation.subagents}
        waiting = {name: call for name, call in waiting.items() if not as_dict(call.data.get("input")).get("resume")}
        uncalled = 0  # any of these may answer a call that is still waiting
        origins = {
            conversation: call or agent_calls.get(agent, "") for conversation, (agent, call) in self._origins.items()
        }
        subagents = [conversation for conversation in firsts if conversation in origins]
        for conversation in sorted(
            subagents, key=lambda conversation: not origins[conversation]
        ):  # those whose call is known choose first
            words = Traits(firsts[conversation].request).first_words
            call = origins[conversation] or next(
                (name for name in waiting if hands_over(waiting[name], words, True)), ""
            )
            waiting.pop(call, None)
            if call in calls and not calls[call][0].descends_from(conversation):
                conversation.parent = calls[call][0]
            else:
                self._place_uncalled(conversation, words, has_main=self._main in firsts)
                if conversation.role == "subagent" and not call:
                    uncalled += 1
        return max(0, len(waiting.keys() & answered) - uncalled)

    def _place_uncalled(self, conversation: Conversation, words: list[str], has_main: bool) -> None:
        agent = self._origins[conversation][0]
        if words == [WARM_UP] or agent.startswith(SIDE_IDS):
            conversation.role = "side"
        elif has_main:
            conversation.role = "summariser" if agent.startswith(SUMMARISER_ID) else "subagent"
            conversation.parent = self._main
