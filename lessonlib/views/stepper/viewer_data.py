"""All that viewer.js draws, as JSON. Texts, cards, nodes and panes are each listed once, and named by position."""

import json
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from lessonlib.analysis.model_context import unknown_tokens
from lessonlib.i18n import _
from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, dump, strings
from lessonlib.views.cards import AUTHORS, BADGES, ROOMS, Card
from lessonlib.views.markup import COLOURS, macros
from lessonlib.views.stepper.pictures import picture_of
from lessonlib.views.stepper.trace_cards import Node, TraceCards
from lessonlib.views.wording import narration

MAX_DEPTH = 40  # JSON that lies deeper is written out on one line
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Listed(dict[Any, int]):
    """Gives each distinct item the next position."""

    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


class ViewerData:
    def __init__(self, cards: TraceCards) -> None:
        self._cards = cards
        self._texts, self._panes = Listed(), Listed()
        self._row_steps: list[int] = []  # the map has a row for each request, and each compaction
        self._row_of: dict[int, int] = {}  # by the id of the request
        self._conversations: dict[object, int] = {conversation: n for n, conversation in enumerate(cards.names)}

    def as_json(self, start: int, conversation: int | None = None) -> Iterator[bytes]:
        """An item at a time, so that a large page is never whole in memory."""
        names = self._cards.names
        setup = {
            "start": start,
            "conversation": conversation,
            "shell": macros("stepper").shell(len(self._cards.steps), names.values()),
            "words": _words(),
            "rooms": ROOMS,
            "authors": {author: {"name": _(name), "rgb": COLOURS[hue]} for author, (name, hue) in AUTHORS.items()},
            "parents": [self._conversations.get(each.parent) for each in names],
        }
        yield b'{"setup":' + _encoded(setup)
        for name, items in self._lists():
            yield b',"%b":[' % name
            yield from (b"," + _encoded(item) if position else _encoded(item) for position, item in enumerate(items))
            yield b"]"
        yield b"}"

    def _lists(self) -> Iterator[tuple[bytes, Iterable[object]]]:
        """Writing one list fills those that come after it."""
        yield b"steps", map(self._step, range(len(self._cards.steps)))
        yield b"rows", map(self._row, self._row_steps)
        yield b"panes", (pane._asdict() | {"node": pane.node and pane.node.id} for pane in self._panes)
        yield b"nodes", map(self._node, self._cards.nodes.values())
        yield b"cards", map(self._card, self._cards.all)
        yield b"texts", self._texts

    def _step(self, index: int) -> Json:
        step = self._cards.steps[index]
        if step.kind in ("request", "compaction"):
            self._row_of[id(step.request)] = len(self._row_steps)
            self._row_steps.append(index)
        picture = picture_of(self._cards, index)
        contexts = [each._asdict() | {"panes": [self._panes[pane] for pane in each.panes]} for each in picture.contexts]
        raw = None  # what Raw JSON shows above the request
        if step.kind in ("reply", "refused"):
            raw = _("The reply to request {n}").format(n=step.number), self._raw(step.exchange.response)
        elif step.stored:
            title = _("Kept in the history since request {n}, to go out with the next request").format(n=step.number)
            raw = title, self._raw([block.data for block in step.stored])
        conversation, row = self._conversations[step.conversation], self._row_of[id(step.request)]
        return picture._asdict() | {"contexts": contexts, "conversation": conversation, "row": row, "raw": raw}

    def _row(self, index: int) -> Json:
        step = self._cards.steps[index]
        request, is_sent = step.request, step.kind == "request"
        title = _("Request {n}, as it was sent")
        if step.exchange.fidelity != "recorded":
            title = _("Request {n}, as far as the transcript gives it")
        elif not is_sent:
            title = _("Request {n} with the compacted history, which is not sent yet")
        others = [value for name, value in request.settings.items() if name not in SECTIONS]
        return {
            "step": index,
            "label": narration.row_label(step),
            "number": step.number if is_sent else None,
            "tails": {name: (node := self._cards.node(step, name)) and node.id for name in SECTIONS},
            "marks_end": request.settings.get("cache_control") is not None,
            "total": narration.total_tokens(step),
            "added": narration.added_tokens(step),
            "unknown": unknown_tokens(step.exchange, step.seen),
            "is_whole": step.exchange.is_whole,
            "title": title.format(n=step.number),
            "settings": self._raw(request.settings),  # its empty lists are filled from the tails
            "search": [self._texts[text] for text in strings(others)],
        }

    def _node(self, node: Node) -> Json:
        return {"parent": node.parent and node.parent.id, "cards": node.cards, "raw": self._raw(node.link.value)}

    def _card(self, card: Card) -> Json:
        block = card.block
        return {
            "name": card.name,
            "kind": card.kind,
            "section": block.section,
            "size": card.size,
            "note": card.note,
            "passages": [(author, self._texts[text]) for author, text in card.shown],
            "shares": card.shares,
            "is_marked": bool(block.marks),
            "is_unseen": bool(card.unseen),
            "out": card.sent_tokens if card.is_out else None,
            "search": [self._texts[text] for text in block.texts],
        }

    def _raw(self, value: Any, depth: int = 0) -> Any:
        """JavaScript would round large numbers and reorder keys. So a number is written out, and a key gets a dot."""
        if isinstance(value, dict) and depth < MAX_DEPTH:
            return {f".{key}": self._raw(each, depth + 1) for key, each in value.items()}
        if isinstance(value, list) and depth < MAX_DEPTH:
            return [self._raw(each, depth + 1) for each in value]
        return self._texts[value] if isinstance(value, str) else dump(value)


def _encoded(value: object) -> bytes:
    return _compact(value).encode(errors="backslashreplace")  # half a character becomes its JSON escape


def _words() -> Json:
    return {
        "badges": {mark: _(badge) for mark, badge in BADGES.items()},
        "by": _("by {author}"),
        "segment": _("{what}, {tokens} tokens"),
        "added": _("added by the API"),
        "breakpoint": _("breakpoint"),
        "unsent": _("waits for the next request"),
        "hatched": _("sent, not in the context"),
        "doubtful": _("perhaps not in the context"),
        "unknown": _("unknown: the reported usage less what is known"),
        "empty": _("empty"),
        "stored": _("Kept in the history, to go out with the next request:"),
        "before": _("Earlier blocks, sent too: {n}"),
        "after": _("Later blocks, sent too: {n}"),
        "whole": _("all {characters} characters"),
        "found": _("Block {n} of {total} with this text."),
        "carried": _("Requests that carry the text: {requests}."),
        "uncarried": _("No request carries the text."),
        "settings": _("It is in the settings, which Raw JSON shows."),
        "unseen": _("In request {requests} it is {note}."),
        "untold": _("Cannot tell for requests {requests}: part of their context is unknown."),
        "missingHere": _("No known block holds this text."),
        "missing": _("No block holds this text."),
        "noRequest": _("There is no request {n}."),
    }
