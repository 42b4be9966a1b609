"""A trace as one HTML page that loads nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from markupsafe import Markup

from lessonlib.i18n import _
from lessonlib.messages.blocks import Block
from lessonlib.trace.events import Conversation, Exchange
from lessonlib.trace.trace import Trace
from lessonlib.views.markup import asset, macros
from lessonlib.views.reports.findings import Findings, findings_view
from lessonlib.views.reports.strip import strip_view
from lessonlib.views.stepper.still import still_picture
from lessonlib.views.stepper.trace_cards import TraceCards
from lessonlib.views.stepper.viewer_data import ViewerData
from lessonlib.views.wording.trace_notes import about

DATA = "<!--data-->"  # its place in the page. Captured text is escaped, so it cannot hold this


def page(trace: Trace, findings: Findings, name: str, on_newest: bool = False) -> str:
    return b"".join(page_bytes(trace, findings, name, on_newest)).decode()


def page_bytes(trace: Trace, findings: Findings, name: str, on_newest: bool = False) -> Iterator[bytes]:
    """A little at a time, so that a large page is never whole in memory."""
    cards = TraceCards(trace)

    def jump(number: int, exchange: Exchange, block: Block | None) -> Markup:
        index = cards.request_steps[number - 1]
        card = cards.sent(cards.steps[index], block.section).get(block) if block else None
        label = _("Go to {path}").format(path=block.path) if block else _("Go to request {n}").format(n=number)
        return macros("reports").jump(index if card is None else f"{index} {card}", label)

    script = f"(() => {{{asset('viewer.js')}\nmountAt(document.currentScript);}})()"
    viewer = macros("parts").callout(_("No request has been sent yet."))
    data: Iterable[bytes] = ()
    if cards.steps:
        start, chosen = _newest(cards) if on_newest else _main_conversation(trace, cards)
        data = ViewerData(cards).as_json(start, chosen)
        scripts = Markup(f'<script type="application/json">{DATA}</script><script>{script}</script>')
        viewer = still_picture(cards, start, scripts)
    bills, misses = findings.report.bills, findings.report.misses
    html = macros("reports").page(
        name,
        about(trace, for_sharing=True),
        findings_view(findings, jump),
        viewer,
        strip_view(trace, bills, misses, jump),
        base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    before, _place, after = str(html).encode(errors="replace").partition(DATA.encode())
    yield before
    yield from (part.replace(b"<", b"\\u003c") for part in data)  # so that it cannot end its element
    yield after


def _newest(cards: TraceCards) -> tuple[int, None]:
    """The step to open at, with all conversations shown."""
    own = [index for index, step in enumerate(cards.steps) if step.conversation.role != "side"]
    return own[-1] if own else len(cards.steps) - 1, None


def _main_conversation(trace: Trace, cards: TraceCards) -> tuple[int, int | None]:
    """The first step of the one that sent the most, and its place in the list. Side calls often come before it."""
    sizes = Counter[Conversation]()
    for exchange in trace.exchanges:
        sizes[exchange.conversation.root] += exchange.request.estimate
    [(main, _size)] = sizes.most_common(1)
    start = next(index for index, step in enumerate(cards.steps) if step.conversation.root is main)
    has_others = any(conversation.root is not main for conversation in cards.names)
    return start, list(cards.names).index(main) if has_others and main in cards.names else None
