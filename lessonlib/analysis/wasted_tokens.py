"""Tokens that need not have been sent at all: idle tools, surplus bodies, and results too large or already there."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from lessonlib.analysis import faults
from lessonlib.analysis.bills import Bill, Repricing
from lessonlib.analysis.chains import fold
from lessonlib.analysis.faults import Fault, Waste
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.harness_text import Body, skill_bodies
from lessonlib.messages.json_values import digest, dump
from lessonlib.messages.pairing import with_calls
from lessonlib.messages.request_store import Link
from lessonlib.messages.tokens import text_tokens

IDLE_TOKENS = 500  # in one request; a few small tools that happened not to be needed are no fault
ENOUGH_REPLIES = 20  # in which a tool was offered and not called, to judge it
LARGE_RESULT = 1000  # tokens; a smaller one may be repeated freely
REPEATED_TOKENS = 10_000  # of surplus copies in one request
OVERSIZED_RESULT, CUT_RESULT = 25_000, 10_000
STUB = 35  # tokens, for a result of one line in the place of a copy


@dataclass(frozen=True)
class Cut:
    """Estimated tokens to take out, which end at `end` of their section. It stands also for the cuts before it."""

    end: int
    tokens: int
    total: int
    before: "Cut | None"

    def tokens_before(self, position: float) -> float:
        cut: Cut | None = self if position > 0 else None
        while cut and cut.end - cut.tokens >= position:
            cut = cut.before
        return cut.total - max(0, cut.end - position) if cut else 0


@dataclass(frozen=True)
class Stretch:
    """A section up to some block."""

    tokens: int = 0
    held: int = 0  # one bit for each large result and body that it holds
    cuts: dict[Fault, Cut] = field(default_factory=dict)


@dataclass(frozen=True)
class Cuts:
    """One fault's cuts in one request, each section's beside the position where that begins on the bill."""

    bill: Bill
    scale: float
    sections: list[tuple[float, Cut]]

    def tokens_before(self, position: float) -> float:
        return sum(self.scale * cut.tokens_before((position - start) / self.scale) for start, cut in self.sections)

    @property
    def tokens(self) -> float:
        return self.scale * sum(cut.total for _start, cut in self.sections)

    @property
    def dollars(self) -> float:
        return Repricing(self.bill, 0, self.bill.total, 0).dollars(self.tokens_before)


EVERY = Fault(0, None)  # stands for all faults together, with each block counted once


class _Cutter:
    """Finds the cuts in each request. With `chosen`, it makes only those, and files them all under EVERY."""

    def __init__(self, idle: faults.UnusedTools | None, chosen: set[Fault] | None = None) -> None:
        self._idle, self._chosen = idle, chosen
        self._bits: dict[object, int] = {}
        self._known: dict[tuple[int, int], dict[Link | None, Stretch]] = {}

    def cuts_in(self, bill: Bill) -> dict[Fault, Cuts]:
        request, stretches = bill.exchange.request, [Stretch()]
        for section in SECTIONS:
            start = Stretch(held=stretches[-1].held)
            if bill.unseen and section == "messages":
                seen = [block for block in request.blocks(section) if block not in bill.unseen]
                stretches.append(self._extended(bill, start, [], seen))
            else:
                known = self._known.setdefault((request.tokenizer, start.held), {None: start})
                stretches.append(fold(request.tails[section], known, partial(self._step, bill)))
        _, tools, system, messages = stretches
        unseen = sum(block.sizes[request.tokenizer] for block in bill.unseen)
        scale = bill.scale(max(request.estimate - unseen, tools.tokens + system.tokens + messages.tokens, 1))
        # Messages are placed from the end, since what cannot be seen of a request stands before them.
        starts = [0, tools.tokens * scale, bill.total - messages.tokens * scale]
        found: dict[Fault, Cuts] = {}
        for position, stretch in zip(starts, (tools, system, messages), strict=True):
            for fault, cut in stretch.cuts.items():
                found.setdefault(fault, Cuts(bill, scale, [])).sections.append((position, cut))
        return found

    def _step(self, bill: Bill, stretch: Stretch, link: Link) -> Stretch:
        return self._extended(bill, stretch, link.calls_before, link.blocks, bool(link.skills))

    def _extended(
        self, bill: Bill, stretch: Stretch, calls: list[Block], blocks: list[Block], has_skills: bool = True
    ) -> Stretch:
        bodies: dict[Block, list[Body]] = defaultdict(list)
        for body in skill_bodies([*calls, *blocks]) if has_skills else ():
            bodies[body.carrier].append(body)
        tokens, cuts, self._held = stretch.tokens, stretch.cuts, stretch.held
        for block, call in [*with_calls([*calls, *blocks])][len(calls) :]:
            tokens += block.sizes[bill.model.tokenizer]
            sizes = Counter[Fault]()
            for fault, size in self._surplus(bill, block, call, bodies[block]):
                sizes[fault] += max(0, size)
            if self._chosen is not None and sizes:
                sizes = Counter({EVERY: max(size if fault in self._chosen else 0 for fault, size in sizes.items())})
            for fault, size in sizes.items():
                before = cuts.get(fault)
                cuts = cuts | {fault: Cut(tokens, size, size + (before.total if before else 0), before)}
        return Stretch(tokens, self._held, cuts)

    def _is_held(self, content: object) -> bool:
        """Was it there already? From here on it is."""
        bit = 1 << self._bits.setdefault(content, len(self._bits))
        was_held, self._held = self._held & bit, self._held | bit
        return bool(was_held)

    def _surplus(self, bill: Bill, block: Block, call: Block | None, bodies: list[Body]) -> Iterator[tuple[Fault, int]]:
        tokenizer, tool = bill.model.tokenizer, call.name if call else ""
        if self._idle and block.kind == "tool" and block.name in self._idle.names:
            yield self._idle, block.sizes[tokenizer]
        for body in bodies:
            size, is_copy = text_tokens(body.text)[tokenizer], self._is_held((body.name, body.text))
            if self._is_held((body.name,)):
                yield faults.LoadedTwice(bill.number, block, body.name), size if is_copy else 0
            if block.section == "system":
                yield faults.PreloadedBodies(bill.number, block, ()), size
        if block.kind == "tool_result" and not bodies and (size := block.sizes[tokenizer]) >= LARGE_RESULT:
            if self._is_held(digest(block.text, dump([part.get("source") for part in block.parts]))):
                yield faults.RepeatedResult(bill.number, block, tool), size - STUB
            if size > OVERSIZED_RESULT:
                yield faults.OversizedResult(bill.number, block, tool), size - CUT_RESULT


class Surplus:
    def __init__(self, bills: list[Bill]) -> None:
        self._bills = [bill for bill in bills if bill.exchange.status != 413]  # it would be slow to count
        self._idle = _idle_tools(bills)
        self._chosen: set[Fault] = set()
        self.found: dict[Fault, Waste] = {}
        cutter = _Cutter(self._idle)
        wastes: dict[Fault, Waste] = defaultdict(Waste)
        peaks: dict[Fault, float] = defaultdict(float)
        for bill in self._bills:
            for fault, cuts in cutter.cuts_in(bill).items():
                waste = wastes[fault]
                waste.bills.append(bill)
                waste.tokens, waste.dollars = waste.tokens + cuts.tokens, (waste.dollars or 0) + cuts.dollars
                peaks[fault] = max(peaks[fault], cuts.tokens)
        for fault, waste in wastes.items():
            if reported := _reported(fault, waste, peaks[fault]):
                self.found[reported] = waste
                if not reported.is_note:
                    self._chosen.add(fault)

    def together(self) -> dict[Bill, Cuts]:
        """The cuts of all that was found, notes apart."""
        if not self._chosen:
            return {}
        cutter = _Cutter(self._idle, self._chosen)
        return {bill: cuts for bill in self._bills if (cuts := cutter.cuts_in(bill).get(EVERY))}


def _reported(fault: Fault, waste: Waste, peak: float) -> Fault | None:
    """The fault as it is reported, if it is large enough. `peak` is the most that it takes of one request."""
    match fault:
        case faults.UnusedTools() if peak < IDLE_TOKENS:
            return None
        case faults.RepeatedResult() if peak < REPEATED_TOKENS:
            return None
        case faults.PreloadedBodies():
            systems = {bill.exchange.request.tails["system"]: bill for bill in reversed(waste.bills)}
            for bill in sorted(systems.values(), key=lambda each: each.number):
                if len(bodies := skill_bodies(bill.exchange.request.blocks("system"))) > 1:
                    return faults.PreloadedBodies(bill.number, bodies[0].carrier, tuple(body.name for body in bodies))
            return None
    return fault


def _idle_tools(bills: list[Bill]) -> faults.UnusedTools | None:
    """Where the history is not all known, a call may be in the part that is not."""
    exchanges = [bill.exchange for bill in bills]
    used = {block.name for each in exchanges for block in each.added + each.reply if block.kind.endswith("tool_use")}
    if not used and not any(each.reply for each in exchanges):
        return None
    lists: dict[Link | None, list[Bill]] = defaultdict(list)
    for bill in bills:
        if not bill.exchange.has_failed and "messages" not in bill.exchange.unknown:
            lists[bill.exchange.request.tails["tools"]].append(bill)
    firsts: dict[str, tuple[int, Block]] = {}
    offers = Counter[str]()
    for offering in lists.values():
        for tool in offering[0].exchange.request.blocks("tools"):
            if "name" in tool.data and tool.name not in used and not tool.is_deferred:
                firsts.setdefault(tool.name, (offering[0].number, tool))
                offers[tool.name] += len(offering)
    judged = tuple(name for name in offers if offers[name] >= ENOUGH_REPLIES)
    names = judged or tuple(offers)
    return faults.UnusedTools(*firsts[names[0]], names, bool(judged)) if names else None
