"""What the viewer's script is given: an index of the trace, and parts that are made as they are asked for.

Whatever comes up more than once is kept in one table, and a number stands for it. HTML is given as pieces: a string
that is escaped already, or a list of a form and the pieces that fill its blanks. A list with no form is a plain row.
"""

import base64
import html
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from markupsafe import Markup

from lessonlib.analysis.seen import is_whole, unknown_tokens
from lessonlib.analysis.steps import Step
from lessonlib.i18n import _
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.json_values import Json, digest
from lessonlib.views import contextmap
from lessonlib.views.cards import AUTHORS, Card, Folded, Look
from lessonlib.views.deck import Deck
from lessonlib.views.fragments import Fragment, Piece, form
from lessonlib.views.markup import COLOURS, encodable, macros
from lessonlib.views.pictures import BRIEF, Pictures

SHARED_LENGTH = 80  # a text from this length on goes into the table, so that a card and its JSON share it
POINTER = "\0"  # in raw JSON, opens a string that stands for a text in the table, or for a request's list
BATCH = 100  # parts that are written at a time
Entry = str | int | tuple[Any, ...]
_compact = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Feed:
    def __init__(self, deck: Deck) -> None:
        self.deck = deck
        self._table: dict[int, Entry] = {}
        self._numbers = count(1)  # a piece that is 0 would count as empty
        self._ids: dict[str, int] = {}
        self._forms: dict[object, int] = {}
        self._drawn: dict[Look, dict[int, int]] = defaultdict(dict)
        self._requests = [index for index, step in enumerate(deck.steps) if step.kind == "request"]
        self._pictures = Pictures(deck, self._card, self._keep)

    def index(self, start: int, lane: int | None = None) -> Json:
        deck, lanes = self.deck, list(self.deck.names)
        starts = contextmap.row_starts(deck.steps)
        rows = [self._row(at) for at in starts]
        row_ids = {id(deck.steps[at].request): n for n, at in enumerate(starts)}
        lane_ids = {each: n for n, each in enumerate(lanes)}
        steps = [(lane_ids[step.lane], row_ids[id(step.request)], deck.stored(step)) for step in deck.steps]
        shell = macros("stepper").shell(
            len(steps), deck.names.values(), contextmap.columns(deck), contextmap.legend(deck)
        )
        return {
            "start": start,
            "lane": lane,
            "shell": shell,
            "words": _words(),
            "authors": [{"name": _(name), "rgb": COLOURS[colour]} for name, colour in AUTHORS.values()],
            "parents": [lane_ids.get(each.parent) if each.parent else None for each in lanes],
            "steps": steps,
            "rows": rows,
            "nodes": [[node.parent.id if node.parent else None, node.cards] for node in deck.nodes],
            "cards": [self._entry(card) for card in deck.cards],
        }

    def answer(self, kind: str, ids: list[int]) -> Json:
        """The parts of one kind that the script asks for, with the entries of the table that they need."""
        parts = self._parts(kind, ids)
        table = {id: self._table[id] for id in self._needed(parts.values())}
        return json.loads(as_json({"parts": {kind: parts}, "table": table}))

    def with_all_parts(self, index: Json) -> Iterator[str]:
        """The index and every answer as JSON, for where there is no kernel. Index and table are emptied on the way."""
        deck = self.deck
        sizes = {"step": len(deck.steps), "json": len(deck.steps), "node": len(deck.nodes), "card": len(deck.cards)}
        yield "{"
        for name in list(index):
            yield f'"{name}":{as_json(index.pop(name))},'
        yield '"answers":[{}'
        for kind, size in sizes.items():
            for start in range(0, size, BATCH):
                yield "," + as_json({"parts": {kind: self._parts(kind, range(size)[start : start + BATCH])}})
                yield from self._emptying_table()
        yield "]}"

    def place(self, number: int, block: Block | None) -> str:
        """For a link to a request, or to one of its blocks."""
        index = self._requests[number - 1]
        cards = dict(self.deck.sent(self.deck.steps[index], block.section)) if block else {}
        return f"{index} {cards[block]}" if block in cards and block else str(index)

    def _parts(self, kind: str, ids: Iterable[int]) -> dict[int, Any]:
        makers: dict[str, Callable[[int], Any]] = {
            "text": lambda id: id,  # it is in the table
            "step": lambda index: self._encoded(self._pictures.fragment(index)),
            "card": lambda id: self._card(id, BRIEF),
            "node": lambda id: self._raw(self.deck.nodes[id].link.value),
            "json": self._json_part,
        }
        return {id: makers[kind](id) for id in ids}

    def _emptying_table(self) -> Iterator[str]:
        entries, self._table = [*self._table.items()], {}
        for start in range(0, len(entries), BATCH):
            yield "," + as_json({"table": dict(entries[start : start + BATCH])})

    def _add(self, entry: Entry) -> int:
        id = next(self._numbers)
        self._table[id] = entry
        return id

    def _id(self, text: str) -> int:
        if text not in self._ids:
            self._ids[text] = self._add(text)
        return self._ids[text]

    def _needed(self, entries: Iterable[Any]) -> Iterator[int]:
        for entry in entries:
            if isinstance(entry, int):
                yield entry
                yield from self._needed([self._table[entry]])
            elif isinstance(entry, tuple):
                yield from self._needed(entry)

    def _encoded(self, piece: Piece) -> Entry:
        if isinstance(piece, str):
            return self._id(html.escape(piece)) if len(piece) >= SHARED_LENGTH else html.escape(piece)
        if isinstance(piece, int):
            return piece
        if isinstance(piece, list):
            return None, *map(self._encoded, piece)
        key = piece.macro, piece.shape, *map(bool, piece.values)
        if not (id := self._forms.get(key)):
            id = self._forms[key] = self._id(form(piece))
        return id, *map(self._encoded, filter(None, piece.values))

    def _keep(self, fragment: Fragment) -> int:
        return self._add(self._encoded(fragment))

    def _card(self, id: int, look: Look) -> int:
        drawn = self._drawn[look]
        if id not in drawn:
            drawn[id] = self._keep(self.deck.cards[id].fragment(look, self._emptied, str(id)))
        return drawn[id]

    def _emptied(self, folded: Folded, text: str) -> Folded:
        return Folded(folded.start, folded.teaser, folded.label, id=str(self._id(text)))

    def _row(self, index: int) -> Json:
        step = self.deck.steps[index]
        nodes = [self.deck.node(step, section) for section in SECTIONS]
        row = {
            "step": index,
            "label": contextmap.row_label(step),
            "number": step.number if step.kind == "request" else None,
            "tails": [node.id if node else None for node in nodes],
            "marksEnd": int(step.request.settings.get("cache_control") is not None),
        }
        if not is_whole(step.exchange):
            row |= {"unknown": step.unknown, "unknownTokens": unknown_tokens(step.exchange, step.seen)}
        return row

    def _entry(self, card: Card) -> Json:
        authors = list(AUTHORS)
        entry: Json = {
            "shares": [[authors.index(author), tokens] for author, tokens in card.shares],
            "texts": [self._id(passage.text) for passage in card.passages],
            "marked": int(bool(card.block.marks)),
        }
        if card.unseen:
            entry["note"] = card.note
        if card.is_out:
            entry["out"] = [authors.index(card.passages[0].author), card.sent_tokens]
        return entry

    def _json_part(self, index: int) -> tuple[tuple[str, Entry], ...]:
        """Headed pieces of raw JSON. The request's own lists are left for the script to fill from their nodes."""
        step = self.deck.steps[index]
        pieces: list[tuple[str, Entry]] = []
        if step.kind in ("reply", "refused"):
            pieces.append((_("The reply to request {n}"), self._raw(step.exchange.response)))
        elif step.stored:
            unsent = _("In the history since request {n}, but not sent yet")
            pieces.append((unsent, self._raw([block.data for block in step.stored])))
        if step.exchange.fidelity != "recorded":
            pieces.append((_("Request {n}, as far as the transcript gives it"), self._request(step)))
        elif step.request is step.exchange.request:
            pieces.append((_("Request {n}, as it was sent"), self._request(step)))
        else:
            pieces.append((_("Request {n} with the compacted history, which is not sent yet"), self._request(step)))
        return tuple((title.format(n=step.number), raw) for title, raw in pieces)

    def _request(self, step: Step) -> int:
        settings = self._with_pointers(step.request.settings)
        for section in SECTIONS:
            if settings.get(section) == [] and (node := self.deck.node(step, section)):
                settings[section] = f"{POINTER}list {node.id}"
        return self._id(_compact(settings))

    def _raw(self, value: Any) -> str:
        """JSON as text, since JavaScript would change large numbers and the order of keys. The script indents it."""
        return _compact(self._with_pointers(value))

    def _with_pointers(self, value: Any) -> Any:
        if isinstance(value, str):
            is_shared = len(value) >= SHARED_LENGTH or value.startswith(POINTER)
            return f"{POINTER}text {self._id(value)}" if is_shared else value
        if isinstance(value, dict):
            return dict(zip(value, map(self._with_pointers, value.values()), strict=True))
        return list(map(self._with_pointers, value)) if isinstance(value, list) else value


def _words() -> dict[str, str]:
    return {
        "segment": _("by {author}, {tokens} tok"),
        "found": _("Block {n} of {total} with this text. It first appears in step {step}."),
        "carried": _("Requests that carry the text: {requests}."),
        "uncarried": _("No request carries the text."),
        "unseen": _("In request {requests} it is {note}."),
        "untold": _("Cannot tell for requests {requests}: part of their context is unknown."),
        "unknown": _("unknown: about {tokens} tok, the reported usage less what is known"),
        "missingHere": _("No known block holds this text."),
        "missing": _("No block holds this text."),
        "noRequest": _("There is no request {n}."),
        "noKernel": _("This part is still in the kernel, which does not answer. Run the cell again."),
    }


def as_json(data: object) -> str:
    return encodable(_compact(data))


def packed(data: Json) -> Markup:
    """A script element that holds the JSON in a fifth of the room."""
    text = as_json(data)
    content = base64.b64encode(zlib.compress(text.encode())).decode()
    return Markup('<script type="application/json" data-digest="{}">"packed:{}"</script>').format(digest(text), content)


def embedded(pieces: Iterable[str]) -> Iterator[bytes]:
    """A script element that its JSON cannot end. No piece may stop in the middle of a string."""
    yield b'<script type="application/json">'
    for piece in pieces:
        yield piece.encode().replace(b"<!--", b"\\u003c!--").replace(b"</", b"<\\/")
    yield b"</script>"
