"""What the viewer's script is given: an index of the trace, and parts that are made as they are asked for.

Every string is stored once, in one table. A part is a list in which a number stands for one of those strings.
"""

import base64
import json
import re
import zlib
from functools import cache
from typing import Any

from markupsafe import Markup

from lessonlib.explain.seen import has_gaps, unknown_tokens
from lessonlib.explain.steps import Step
from lessonlib.i18n import _
from lessonlib.views import contextmap
from lessonlib.views.cards import AUTHORS, Card, Folded, Look
from lessonlib.views.deck import Deck
from lessonlib.views.markup import COLOURS, encodable, macros
from lessonlib.views.pictures import Pictures
from lessonlib.wire.blocks import SECTIONS, Block
from lessonlib.wire.plain import Json, digest

CUT = Markup("<!---->")  # captured text is escaped, so it cannot hold this
JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")')
SHARED_LENGTH = 80  # a string of raw JSON from this length on is looked up, so that a card and its JSON share it


class Feed:
    def __init__(self, deck: Deck) -> None:
        self.deck = deck
        self._strings: list[str] = []
        self._string_ids: dict[str, int] = {}
        self._card = cache(lambda id, look: deck.cards[id].html(look, self._emptied, id))
        self._settings: dict[int, list[Any]] = {}
        self._pictures = Pictures(deck, self._card, CUT)

    def index(self, start: int, lane: int | None = None) -> Json:
        deck, lanes = self.deck, list(self.deck.names)
        starts = contextmap.row_starts(deck.steps)
        rows = [self._row(at) for at in starts]
        row_ids = {id(deck.steps[at].request): n for n, at in enumerate(starts)}
        lane_ids = {each: n for n, each in enumerate(lanes)}
        steps = [
            [lane_ids[step.lane], row_ids[id(step.request)], deck.ids(step, step.stored, [])] for step in deck.steps
        ]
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
        """The parts of one kind that the script asks for, with the strings that they need."""
        parts = {id: getattr(self, f"_{kind}_part")(id) for id in ids}
        return {"parts": {kind: parts}, "strings": {id: self._strings[id] for id in _string_ids(parts.values())}}

    def all_parts(self) -> Json:
        """To add to the index, for where there is no kernel to ask."""
        deck = self.deck
        sizes = {"step": len(deck.steps), "json": len(deck.steps), "node": len(deck.nodes), "card": len(deck.cards)}
        parts = {kind: [getattr(self, f"_{kind}_part")(id) for id in range(size)] for kind, size in sizes.items()}
        return {"parts": parts, "strings": self._strings}

    def place(self, number: int, block: Block | None) -> str:
        """For a link to a request, or to one of its blocks."""
        index = next(n for n, step in enumerate(self.deck.steps) if step.number == number)
        cards = dict(self.deck.sent(self.deck.steps[index], block.section)) if block else {}
        return f"{index} {cards[block]}" if block in cards and block else str(index)

    def _id(self, text: str) -> int:
        if text not in self._string_ids:
            self._string_ids[text] = len(self._strings)
            self._strings.append(encodable(text))
        return self._string_ids[text]

    def _emptied(self, folded: Folded, text: str) -> Folded:
        return folded._replace(rest="", id=self._id(text))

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
        if has_gaps(step.exchange):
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

    def _text_part(self, id: int) -> list[int]:
        return [id]

    def _step_part(self, index: int) -> list[int]:
        return [self._id(piece) for piece in str(self._pictures.html(index)).split(CUT)]

    def _card_part(self, id: int) -> list[int]:
        return [self._id(str(self._card(id, Look(brief=True))))]

    def _node_part(self, id: int) -> list[Any]:
        return self._raw(self.deck.nodes[id].link.value)

    def _json_part(self, index: int) -> list[Any]:
        """Headed pieces of raw JSON. The request's own lists are left for the script to fill from their nodes."""
        step = self.deck.steps[index]
        pieces = []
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
        return [{"title": title.format(n=step.number), "raw": raw} for title, raw in pieces]

    def _request(self, step: Step) -> list[Any]:
        parts: list[Any] = []
        for position, (name, value) in enumerate(step.request.settings.items()):
            parts.append(self._id(f"{',' if position else '{'}\n  {json.dumps(name)}: "))
            node = self.deck.node(step, name) if name in SECTIONS and value == [] else None
            if not node and id(value) not in self._settings:  # a long system text comes back in every request
                self._settings[id(value)] = self._raw(value, indent="\n  ")
            parts += [{"list": node.id}] if node else self._settings[id(value)]
        return [*parts, self._id("\n}" if parts else "{}")]

    def _raw(self, value: Any, indent: str = "\n") -> list[Any]:
        """JSON as text. A list of one number stands for that string, in quotes."""
        text = json.dumps(value, indent=2, ensure_ascii=False).replace("\n", indent)
        parts: list[Any] = []
        start = 0
        for found in (found for found in JSON_STRING.finditer(text) if len(found[0]) >= SHARED_LENGTH):
            parts += [self._id(text[start : found.start()]), [self._id(json.loads(found[0]))]]
            start = found.end()
        return [*parts, self._id(text[start:])]


def _string_ids(parts: Any) -> list[int]:
    if isinstance(parts, int):
        return [parts]
    return [id for part in (parts.get("raw", []) if isinstance(parts, dict) else parts) for id in _string_ids(part)]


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


def as_json(data: Json) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def embedded(data: Json, is_packed: bool) -> Markup:
    """A script element that its JSON cannot end. Packed, it takes a fifth of the room."""
    text = as_json(data)
    if is_packed:
        packed = base64.b64encode(zlib.compress(text.encode())).decode()
        return Markup('<script type="application/json" data-digest="{}">"packed:{}"</script>').format(
            digest(text), packed
        )
    text = text.replace("<!--", "\\u003c!--").replace("</", "<\\/")
    return Markup(f'<script type="application/json">{text}</script>')
