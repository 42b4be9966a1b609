"""What a request's tokens hold. Each token has one label, so no sum of labels counts a token twice."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from lessonlib.analysis.model_context import Seen
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.harness_text import Body, skill_bodies, users_words
from lessonlib.messages.json_values import digest, dump
from lessonlib.messages.pairing import with_calls
from lessonlib.messages.tokens import text_tokens
from lessonlib.trace.request_store import Link, Request, fold

LARGE_RESULT = 1000  # tokens; a smaller one may be repeated freely
OVERSIZED_RESULT, CUT_RESULT = 25_000, 10_000
STUB = 35  # tokens, for a result of one line in the place of a copy

Kind = Literal["definitions", "system", "skills", "user", "harness", "replies", "thinking", "calls", "results"]
Waste = Literal["repeated-result", "oversized-result", "loaded-twice", "preloaded-body"]
Part = tuple["Content", int]  # with its tokens


class Content(NamedTuple):
    kind: Kind
    name: str = ""  # of the tool or the skill
    waste: tuple[Waste, ...] = ()  # the faults whose fix would leave these tokens out


@dataclass(frozen=True, eq=False, slots=True)
class Tally:
    """The estimated tokens that the model saw of one section, up to some message."""

    before: "Tally | None" = None
    total: int = 0
    tokens: dict[Content, int] = field(default_factory=dict)
    first_blocks: dict[Content, Block] = field(default_factory=dict)
    marks: tuple[tuple[Block, int], ...] = ()  # each marked block, and where it ends
    held: int = 0  # one bit for each large result and each body

    def up_to(self, position: float) -> dict[Content, float]:
        """Within one message, its contents are taken to be evenly mixed."""
        tally = self
        while position > 0 and tally.before and tally.before.total >= position:
            tally = tally.before
        if position <= 0 or position >= tally.total or not tally.before:
            return dict(tally.tokens) if position > 0 else {}
        share, earlier = (position - tally.before.total) / (tally.total - tally.before.total), tally.before.tokens
        return {content: share * size + (1 - share) * earlier.get(content, 0) for content, size in tally.tokens.items()}


class Tallies:
    def __init__(self) -> None:
        self._bits: dict[object, int] = {}
        self._held = 0
        self._starts: dict[int, Tally] = {}
        self._chains: dict[object, dict[Link | None, Tally]] = {}
        self._steps: dict[object, Tally] = {}

    def of(self, request: Request, seen: Seen) -> list[Tally]:
        """One for each section."""
        tallies, tally = [], Tally()
        for section in SECTIONS:
            start = self._starts.setdefault(tally.held, Tally(held=tally.held))
            known = self._chains.setdefault((start, seen, request.tokenizer), {None: start})
            tally = fold(request.tails[section], known, partial(self._step, seen, request.tokenizer))
            tallies.append(tally)
        return tallies

    def _step(self, seen: Seen, tokenizer: int, before: Tally, link: Link) -> Tally:
        shown = [seen.fates[block].shown if block in seen.fates else block for block in link.blocks]
        key = before, link, tokenizer, *(block and block.key for block in shown)
        if key not in self._steps:
            self._steps[key] = self._extended(before, link, [*filter(None, shown)], tokenizer)
        return self._steps[key]

    def _extended(self, before: Tally, link: Link, blocks: list[Block], tokenizer: int) -> Tally:
        calls = link.calls_before
        bodies = skill_bodies([*calls, *blocks]) if link.skills else []
        total, tokens, first_blocks, marks = before.total, dict(before.tokens), before.first_blocks, before.marks
        self._held = before.held
        for block, call in [*with_calls([*calls, *blocks])][len(calls) :]:
            carried = [body for body in bodies if body.carrier is block]
            for content, size in self._divided(block, call, carried, tokenizer):
                tokens[content] = tokens.get(content, 0) + size
                if content not in first_blocks:
                    first_blocks = first_blocks | {content: block}
            total += block.sizes[tokenizer]
            if block.marks:
                marks += ((block, total),)
        return Tally(before, total, tokens, first_blocks, marks, self._held)

    def _divided(self, block: Block, call: Block | None, carried: list[Body], tokenizer: int) -> Iterator[Part]:
        """A block's skill bodies and its waste, and then the rest of it."""
        content, size = _content(block, call), block.sizes[tokenizer]
        for body in carried:
            is_first = not self._hold(body.name)  # a later, other text may only say that it is loaded
            is_copy = self._hold((body.name, body.text), from_here_on=is_first)
            waste: tuple[Waste, ...] = ("preloaded-body",) if block.section == "system" else ()
            body_size = min(size, text_tokens(body.text)[tokenizer])
            yield Content("skills", body.name, (*waste, "loaded-twice") if is_copy else waste), body_size
            size -= body_size
        if block.kind == "tool_result" and not carried and size >= LARGE_RESULT:
            is_copy = self._hold(digest(block.text, dump([part.get("source") for part in block.parts])))
            waste = ("repeated-result",) if is_copy else ()
            if size > OVERSIZED_RESULT:
                yield content._replace(waste=(*waste, "oversized-result")), size - CUT_RESULT
                size = CUT_RESULT
            if is_copy:
                yield content._replace(waste=waste), size - STUB
                size = STUB
        yield content, size

    def _hold(self, identity: object, from_here_on: bool = True) -> bool:
        """Was it there already?"""
        bit = 1 << self._bits.setdefault(identity, len(self._bits))
        was_held = bool(self._held & bit)
        self._held |= bit if from_here_on else 0
        return was_held


def _content(block: Block, call: Block | None) -> Content:
    if block.section != "messages":
        return Content("definitions", str(block.data.get("name", ""))) if block.kind == "tool" else Content("system")
    if block.kind.endswith("tool_use"):
        return Content("calls", block.name)
    if block.kind.endswith("tool_result"):
        return Content("results", call.name if call else "")
    if block.role == "assistant":
        return Content("thinking" if block.is_thinking else "replies")
    return Content("harness" if block.kind == "text" and not users_words(block) else "user")
