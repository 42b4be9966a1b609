"""A trace as one HTML page that loads nothing."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from markupsafe import Markup

from lessonlib.i18n import _
from lessonlib.messages.blocks import Block
from lessonlib.trace.events import Exchange, Lane
from lessonlib.trace.trace import Trace
from lessonlib.views.deck import Deck
from lessonlib.views.feed import Feed, embedded
from lessonlib.views.findings import Findings, findings_html
from lessonlib.views.markup import macros
from lessonlib.views.remarks import about
from lessonlib.views.stepper import viewer_html, viewer_script
from lessonlib.views.strip import strip_html, strip_rows

# Places in the page for its data, and for each row of the strip. Captured text is escaped, so it cannot hold them.
DATA, ROW = Markup("<!--data-->"), Markup("<!--row-->")


def page(trace: Trace, findings: Findings, name: str, on_newest: bool = False) -> str:
    return b"".join(page_pieces(trace, findings, name, on_newest)).decode()


def page_pieces(trace: Trace, findings: Findings, name: str, on_newest: bool = False) -> Iterator[bytes]:
    """A little at a time, so that a large page is never in memory whole."""
    deck = Deck(trace)
    feed = Feed(deck)

    def jump(number: int, exchange: Exchange, block: Block | None) -> Markup:
        label = _("Go to {path}").format(path=block.path) if block else _("Go to request {n}").format(n=number)
        return macros("reports").jump(feed.place(number, block), label)

    bills, misses = findings.report.bills, findings.report.misses
    viewer = macros("parts").callout(_("No request has been sent yet."))
    data: Iterable[bytes] = ()
    if deck.steps:
        start, chosen = _newest(deck) if on_newest else _main_conversation(trace, deck)
        data = embedded(feed.with_all_parts(feed.index(start, chosen)))
        viewer = viewer_html(deck, start, DATA)
    html = macros("reports").page(
        name,
        about(trace, for_sharing=True),
        findings_html(findings, jump, in_notebook=False),
        viewer,
        strip_html(trace, bills, misses, [ROW] * len(misses)),
        base64.b64encode(hashlib.sha256(viewer_script().encode()).digest()).decode(),
    )
    rows = strip_rows(bills, misses, jump)
    for piece in re.split(f"({DATA}|{ROW})", html):
        if piece == DATA:
            yield from data
        else:
            yield (next(rows) if piece == ROW else piece).encode(errors="replace")


def _newest(deck: Deck) -> tuple[int, None]:
    """The step to open at, with all conversations shown."""
    own = [index for index, step in enumerate(deck.steps) if step.lane.role != "side"]
    return own[-1] if own else len(deck.steps) - 1, None


def _main_conversation(trace: Trace, deck: Deck) -> tuple[int, int | None]:
    """The first step of the one that sent the most, and its place in the list. Side calls often come before it."""
    sizes = Counter[Lane]()
    for exchange in trace.exchanges:
        sizes[exchange.lane.root] += exchange.request.estimate
    [(main, _size)] = sizes.most_common(1)
    start = next(index for index, step in enumerate(deck.steps) if step.lane.root is main)
    has_others = any(lane.root is not main for lane in deck.names)
    return start, list(deck.names).index(main) if has_others and main in deck.names else None
