"""The context map: one bar for each request, to scale, and coloured by author. The viewer's script draws it too."""

from typing import Literal, NamedTuple

from markupsafe import Markup

from lessonlib.analysis.seen import unknown_tokens
from lessonlib.analysis.steps import Step
from lessonlib.i18n import N_, _
from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.cache_prefixes import breakpoints
from lessonlib.views.absences import FIDELITIES
from lessonlib.views.cards import AUTHORS, Card
from lessonlib.views.deck import Deck
from lessonlib.views.markup import macros
from lessonlib.views.narration import request_label

MAX_STILL_ROWS, MAX_STILL_SEGMENTS = 10, 60
# Beside the sections: what the model had and the trace lacks, and then, past the total, what the model did not get.
EXTRA_COLUMNS = {"unknown": N_("unknown"), "unseen": N_("sent, not seen")}


class Segment(NamedTuple):
    colour: str
    tokens: float
    marked: bool = False
    style: Literal["solid", "unsent", "hatched", "unknown"] = "solid"


class Row(NamedTuple):
    label: str
    is_current: bool
    bars: dict[str, list[Segment]]
    total: int
    unknown: tuple[str, ...]


def row_starts(steps: list[Step]) -> list[int]:
    """The steps that begin a bar: each request, and a compaction, which shows what the next one will hold."""
    return [index for index, step in enumerate(steps) if step.kind in ("request", "compaction")]


def row_label(step: Step) -> str:
    if step.kind == "compaction":
        return _("compacted")
    sign, _name = FIDELITIES.get(step.exchange.fidelity, ("", ""))
    return f"{request_label(step.number, step.exchange)} {sign}".rstrip()


def columns(deck: Deck) -> dict[str, str]:
    """The heading of each column that this trace needs."""
    needed = {
        "unknown": any(step.unknown for step in deck.steps),
        "unseen": any(card.is_out for card in deck.cards),
    }
    extra = {name: _(heading) for name, heading in EXTRA_COLUMNS.items() if needed[name]}
    return {section: section for section in SECTIONS} | extra


def legend(deck: Deck) -> Markup:
    present = {passage.author for card in deck.cards for passage in card.passages}
    authors = [(_(name), colour) for author, (name, colour) in AUTHORS.items() if author in present]
    fidelities = {step.exchange.fidelity for step in deck.steps}
    keys = {
        _("hatched: sent, but not in the context"): any(card.is_out for card in deck.cards),
        _("hatched, in its place: perhaps not in the context"): any(
            card.unseen and not card.is_out for card in deck.cards
        ),
        _("?: unknown, sized as the reported usage less what is known"): any(step.unknown for step in deck.steps),
        _("= exact: rebuilt from a transcript, and verified"): "exact" in fidelities,
        _("≈ partial: rebuilt as far as the file allows"): "partial" in fidelities,
    }
    return macros("stepper").legend(authors, [key for key, is_needed in keys.items() if is_needed])


def still_map(deck: Deck, index: int) -> Markup:
    """The latest bars up to this step, for where no script runs."""
    steps = [deck.steps[start] for start in row_starts(deck.steps) if start <= index][-MAX_STILL_ROWS:]
    rows = [_row(deck, step, deck.steps[index]) for step in steps]
    headings = columns(deck)
    widths = {name: max(sum(part.tokens for part in row.bars[name]) for row in rows) for name in headings}
    return macros("stepper").map(rows, headings, widths, legend(deck))


def _row(deck: Deck, step: Step, now: Step) -> Row:
    blocks = step.request.blocks()
    marked = [blocks[n] for n in breakpoints(step.request.settings, blocks)]
    bars: dict[str, list[Segment]] = {name: [] for name in (*SECTIONS, *EXTRA_COLUMNS)}
    for section in SECTIONS:
        for block, id in deck.sent(step, section):
            card = deck.cards[id]
            bars[section] += _segments(card, unsent=step.kind == "compaction")
            bars[section][-1] = bars[section][-1]._replace(marked=block in marked)
            if card.is_out:
                bars["unseen"].append(Segment(card.colour(card.passages[0].author), card.sent_tokens, style="hatched"))
    if is_current := step.request is now.request:
        for id in deck.stored(now):
            bars["messages"] += _segments(deck.cards[id], unsent=True)
    unknown = unknown_tokens(step.exchange, step.seen)
    bars["unknown"].append(Segment("grey", unknown, style="unknown"))
    total = unknown + sum(step.seen.tokens(step.request, section) for section in SECTIONS)
    return Row(row_label(step), is_current, {name: _merged(bar) for name, bar in bars.items()}, total, step.unknown)


def _merged(parts: list[Segment]) -> list[Segment]:
    """Neighbours that are too thin to see become one, in the colour of the larger."""
    thinnest, merged = sum(part.tokens for part in parts) / MAX_STILL_SEGMENTS, parts[:1]
    for part in parts[1:]:
        if len(parts) > MAX_STILL_SEGMENTS and merged[-1].tokens < thinnest and not merged[-1].marked:
            before = merged.pop()
            colour = max(before, part, key=lambda each: each.tokens).colour
            part = part._replace(colour=colour, tokens=before.tokens + part.tokens)
        merged.append(part)
    return merged


def _segments(card: Card, unsent: bool) -> list[Segment]:
    segments = [Segment(card.colour(author), tokens) for author, tokens in card.shares]
    if unsent or (card.unseen and not card.is_out):
        return [segment._replace(style="unsent" if unsent else "hatched") for segment in segments]
    return segments
