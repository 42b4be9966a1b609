"""The lanes of a transcript, and whose helper each one is."""

from pathlib import Path

from lessonlib.messages.blocks import Block
from lessonlib.trace.claude_code import WARM_UP
from lessonlib.trace.conversations import first_words, hands_over
from lessonlib.trace.events import Exchange, Lane
from lessonlib.trace.importers.transcripts.rows import Row, Sheet

# Some versions file their own calls as subagents, and begin the id with the purpose.
SUMMARISER_ID, SIDE_IDS = "acompact-", ("aprompt_suggestion-", "aside_question-")


class Helpers:
    def __init__(self, sheets: list[Sheet]) -> None:
        self._main = Lane(inferred=True)
        self._sheets = sheets
        self._named: dict[tuple[Path, str], Lane] = {}
        self._origins: dict[Lane, tuple[str, str]] = {}  # a subagent's id, and that of its call if its file says

    def lane_of(self, row: Row, parents: Lane | None, file: Path, call: str) -> Lane:
        """`parents` is the lane of the row before it."""
        if not row.is_sidechain and not file.name.startswith("agent-"):
            return self._main
        if parents and row.parent:
            return parents
        is_one_of_many = not row.agent and not file.name.startswith("agent-")  # in the conversation's own file
        if is_one_of_many and parents:
            return parents
        if is_one_of_many or (file, row.agent) not in self._named:
            lane = self._named[file, row.agent] = Lane("subagent", inferred=True)
            self._origins[lane] = row.agent, call
        return self._named[file, row.agent]

    def side_lane(self, is_for_summary: bool, source: Lane | None) -> Lane:
        if is_for_summary:
            return Lane("summariser", source or self._main, inferred=True)
        return Lane("side", inferred=True)

    def link(self, exchanges: list[Exchange]) -> int:
        """Give each subagent its parent. Returns how many ran and left no request."""
        calls: dict[str, tuple[Lane, Block]] = {}
        firsts: dict[Lane, Exchange] = {}
        for exchange in exchanges:
            firsts.setdefault(exchange.lane, exchange)
            for block in exchange.reply:
                if block.kind == "tool_use":
                    calls.setdefault(block.call_id, (exchange.lane, block))
        agent_calls = {agent: call for sheet in self._sheets for agent, call in sheet.agent_calls.items()}
        answered = {call for sheet in self._sheets for call in sheet.answered}
        waiting = {name: call for name, (lane, call) in calls.items() if call.name in lane.subagents}
        waiting = {name: call for name, call in waiting.items() if not _resumes(call)}
        uncalled = 0  # any of these may answer a call that is still waiting
        origins = {lane: call or agent_calls.get(agent, "") for lane, (agent, call) in self._origins.items()}
        subagents = firsts.keys() & origins.keys()
        for lane in sorted(subagents, key=lambda lane: (not origins[lane], firsts[lane].time or 0)):
            words = first_words(firsts[lane].request)
            call = origins[lane] or next((name for name in waiting if hands_over(waiting[name], words, True)), "")
            waiting.pop(call, None)
            if call in calls and not calls[call][0].descends_from(lane):
                lane.parent = calls[call][0]
            else:
                self._place_uncalled(lane, words, has_main=self._main in firsts)
                if lane.role == "subagent" and not call:
                    uncalled += 1
        return max(0, len(waiting.keys() & answered) - uncalled)

    def _place_uncalled(self, lane: Lane, words: list[str], has_main: bool) -> None:
        agent = self._origins[lane][0]
        if words == [WARM_UP] or agent.startswith(SIDE_IDS):
            lane.role = "side"
        elif has_main:
            lane.role = "summariser" if agent.startswith(SUMMARISER_ID) else "subagent"
            lane.parent = self._main


def _resumes(call: Block) -> bool:
    return isinstance(arguments := call.data.get("input"), dict) and bool(arguments.get("resume"))
