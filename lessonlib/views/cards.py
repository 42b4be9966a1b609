"""One block as a card: who wrote it, under which role, and how large it is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from markupsafe import Markup

from lessonlib.explain.authors import Author, Passage, passages
from lessonlib.trace.events import Lane
from lessonlib.views.i18n import N_, _, count
from lessonlib.views.markup import macros
from lessonlib.wire.blocks import Block
from lessonlib.wire.plain import shorten
from lessonlib.wire.tags import with_pieces

AUTHORS: dict[Author, tuple[str, str]] = {
    "user": (N_("user"), "blue"),
    "harness": (N_("harness"), "grey"),
    "model": (N_("model"), "purple"),
    "parent agent": (N_("parent agent"), "teal"),
    "skill file": (N_("skill file"), "green"),
    "tool": (N_("tool"), "amber"),
    "tool or harness": (N_("tool or harness"), "amber"),
    "subagent": (N_("subagent"), "pink"),
    "user or harness": (N_("user or harness"), "blue"),
    "skill file or harness": (N_("skill file or harness"), "green"),
}
Mark = Literal["", "new", "first sent", "at the gate", "dropped", "at fault"]
BADGES: dict[Mark, str] = {
    "new": N_("NEW"),
    "first sent": N_("FIRST SENT"),
    "at the gate": N_("AT THE GATE"),
    "dropped": N_("DROPPED"),
    "at fault": N_("AT FAULT"),
}


class Look(NamedTuple):
    mark: Mark = ""
    unsent: bool = False
    brief: bool = False  # an older block takes one line, so that what is new stays on the screen


class Folded(NamedTuple):
    """A text as a card shows it. With no label or teaser, it is all in `start`."""

    start: str
    teaser: str = ""  # stands in the fold's own line
    label: str = ""
    rest: str = ""
    id: int | None = None


@dataclass(frozen=True, eq=False)
class Card:
    block: Block
    passages: list[Passage]
    tokens: int

    @staticmethod
    def colour(author: Author) -> str:
        return AUTHORS[author][1]

    @staticmethod
    def byline(author: Author) -> str:
        return _("by {author}").format(author=_(AUTHORS[author][0]))

    @property
    def kind(self) -> str:
        call_id = self.block.call_id if len(self.block.call_id) <= 16 else f"…{self.block.call_id[-10:]}"
        return f"{shorten(self.block.kind, 40)}{' (is_error)' if self.block.data.get('is_error') else ''} {call_id}"

    @property
    def shares(self) -> list[tuple[Author, float]]:
        """Its tokens, divided among its authors by length."""
        length = sum(len(passage.text) + 1 for passage in self.passages)
        return [(author, round(self.tokens * (len(text) + 1) / length, 1)) for author, text in self.passages]

    def html(self, look: Look, finish: Callable[[Folded, str], Folded] | None = None, id: int | None = None) -> Markup:
        """`finish` gets each fold with its whole text, and may move the rest of that elsewhere."""
        texts = []
        for position, passage in enumerate(self.passages):
            is_aside = position > 0 and passage.author == "skill file"
            folded = self._folded(passage.text.strip(), look._replace(brief=look.brief or is_aside))
            texts.append(finish(folded, passage.text) if finish else folded)
        badge = _(BADGES[look.mark]) if look.mark else ""
        return macros("cards").card(self, texts, badge, look, id)

    def _folded(self, text: str, look: Look) -> Folded:
        if self.block.kind == "tool":
            return Folded("", label=_("definition"), rest=text)
        if not text:
            return Folded(_("(no visible text)"))
        if look.brief and (len(text) > 40 or "\n" in text):
            return Folded("", teaser=shorten(text, 90), rest=text)
        room = 420 if look.mark or self.block.section == "system" else 100
        start = "\n".join(text[:room].split("\n")[: room // 40 + 1])
        if len(text) - len(start) < 70 and text.count("\n", len(start)) < 3:  # a fold would take as much room
            return Folded(text)
        if len(start) == room:
            start = start.rpartition(" ")[0] or start
        size = count(len(text), "character")
        return Folded(start, label=_("all {characters}").format(characters=size), rest=text[len(start) :].lstrip(" "))

    def __str__(self) -> str:
        block = self.block
        authors = _(" and ").join(dict.fromkeys(_(AUTHORS[passage.author][0]) for passage in self.passages))
        label = " ".join(filter(None, [block.role if block.section == "messages" else "", block.kind, block.call_id]))
        return _("{section}: {label}, by {authors}, {tokens} tokens: {text}").format(
            section=block.section, label=label, authors=authors, tokens=self.tokens, text=shorten(block.text, 360)
        )


def cards_of(blocks: Iterable[Block], lane: Lane, tokenizer: int, noted: dict[str, Author]) -> dict[Block, Card]:
    """A result's author can depend on its call, so pass the calls too."""
    return {
        block: Card(block, passages(block, call, parts, lane, noted), block.sizes[tokenizer])
        for block, call, parts in with_pieces(blocks)
    }
