"""One block as a card: who wrote it, under which role, and how large it is."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from markupsafe import Markup

from lessonlib.analysis.authors import Author, Passage, definition, passages
from lessonlib.analysis.model_context import Fate
from lessonlib.i18n import N_, _, count, join_names
from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import Unseen
from lessonlib.messages.harness_text import with_pieces
from lessonlib.messages.json_values import shorten
from lessonlib.trace.events import Conversation
from lessonlib.views.markup import macros
from lessonlib.views.wording.unseen import absence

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
Mark = Literal["", "new", "at the gate", "dropped", "at fault", "left", "entered"]
BADGES: dict[Mark, str] = {
    "new": N_("NEW"),
    "at the gate": N_("AT THE GATE"),
    "dropped": N_("DROPPED"),
    "at fault": N_("AT FAULT"),
    "left": N_("NOW OUT"),
    "entered": N_("NOW IN"),
}
ROOMS = {"brief": 60, "some": 120, "most": 420}  # characters of a text that show before its fold


class Folded(NamedTuple):
    """A text as a card shows it. With no `rest`, it is all in `start`."""

    start: str
    rest: str = ""
    label: str = ""  # of the fold


@dataclass(frozen=True, eq=False, slots=True)
class Card:
    block: Block
    passages: list[Passage]
    tokens: int  # in the context
    sent_tokens: int
    fate: Fate | None = None

    @property
    def name(self) -> str:
        """A tool's, or a message's role."""
        names = {"tools": self.block.name, "messages": self.block.role}
        return shorten(names.get(self.block.section, ""), 130)

    @property
    def kind(self) -> str:
        if self.block.kind in ("text", "tool"):
            return ""
        call_id = self.block.call_id if len(self.block.call_id) <= 16 else f"…{self.block.call_id[-10:]}"
        return f"{shorten(self.block.kind, 40)}{' (is_error)' if self.block.data.get('is_error') else ''} {call_id}"

    @property
    def shown(self) -> list[Passage]:
        """Its passages, with a word in the place of one that has nothing to read."""
        if self.block.is_thinking and not self.block.data.get("thinking"):
            return [Passage("model", _("(thinking that you carry but cannot read)"))]
        return [Passage(author, text if text.strip() else _("(no visible text)")) for author, text in self.passages]

    @property
    def unseen(self) -> Unseen | None:
        return self.fate.unseen if self.fate else None

    @property
    def is_out(self) -> bool:
        """Is it certain that the model did not get it?"""
        return bool(self.unseen and self.unseen.certain)

    @property
    def size(self) -> str:
        if self.is_out:
            return _("{sent:,} → {seen:,} tokens").format(sent=self.sent_tokens, seen=self.tokens)
        return count(self.sent_tokens if self.block.is_deferred else self.tokens, "token")

    @property
    def note(self) -> str:
        """How the context differs from what was sent."""
        if self.unseen:
            return absence(self.unseen)
        if names := join_names(tool.name for tool in _definitions(self.fate)):
            return _("the API writes out {tools} here").format(tools=shorten(names, 120))
        return _("in the context, counted at its reference") if self.fate and self.block.is_deferred else ""

    @property
    def shares(self) -> list[tuple[Author, float]]:
        """Its tokens in the context, divided among its authors by length."""
        if self.is_out:  # at most the server's placeholder is left
            return [("model" if self.block.role == "assistant" else "harness", self.tokens)]
        length = sum(len(passage.text) + 1 for passage in self.passages)
        return [(author, round(self.tokens * (len(text) + 1) / length, 1)) for author, text in self.passages]

    def html(
        self, mark: Mark, is_unsent: bool = False, is_brief: bool = False, most_folded: int | None = None
    ) -> Markup:
        """With inline styles, for where no script runs. A brief card has one line for each text."""
        room = "most" if mark or self.block.section == "system" else "some"
        if is_brief or self.is_out:
            room = "brief"
        passages = []
        for position, (author, text) in enumerate(self.shown):
            is_aside = position > 0 and (author == "skill file" or bool(_definitions(self.fate)))
            folded = _folded(text.strip(), ROOMS["brief" if is_aside else room], most_folded)
            name, colour = AUTHORS[author]
            passages.append((_("by {author}").format(author=_(name)), colour, folded))
        return macros("cards").card(self, mark, is_unsent, _(BADGES[mark]) if mark else "", passages)

    def __str__(self) -> str:
        block = self.block
        authors = _(" and ").join(dict.fromkeys(_(AUTHORS[passage.author][0]) for passage in self.passages))
        label = " ".join(filter(None, [block.role if block.section == "messages" else "", block.kind, block.call_id]))
        label += _(" ({aside})").format(aside=self.note) if self.note else ""
        tokens = self.sent_tokens if self.is_out or block.is_deferred else self.tokens
        return _("{section}: {label}, by {authors}, {tokens} tokens: {text}").format(
            section=block.section, label=label, authors=authors, tokens=tokens, text=shorten(block.text, 360)
        )


def _folded(text: str, room: int, most_folded: int | None) -> Folded:
    """Only a text that has clearly more to show is folded. viewer.js follows the same rule."""
    lines = room // 40 + 1
    if len(text) <= room * 1.3 and text.count("\n") <= lines:
        return Folded(text)
    size = count(len(text), "character")
    if most_folded and len(text) > room + most_folded:
        notice = _("… and {characters} more, which the working stepper shows")
        hidden = count(len(text) - room - most_folded, "character")
        text = f"{text[: room + most_folded]}\n{notice.format(characters=hidden)}"
    if room == ROOMS["brief"]:
        return Folded("", text, " ".join(text[:room].split()) + "…")
    start = "\n".join(text[:room].split("\n")[:lines])
    if len(start) == room:
        start = start.rpartition(" ")[0] or start
    return Folded(start, text[len(start) :].lstrip(" "), _("all {characters}").format(characters=size))


def _definitions(fate: Fate | None) -> tuple[Block, ...]:
    return (fate.shown.definitions or ()) if fate and fate.shown else ()


def cards_of(
    blocks: Iterable[Block],
    conversation: Conversation,
    tokenizer: int,
    noted: dict[str, Author],
    fates: dict[Block, Fate] | None = None,
    only: Container[Block] | None = None,
) -> dict[Block, Card]:
    """A block's author can depend on what stands before it, such as its call, so pass that too."""
    cards = {}
    for block, call, parts in with_pieces(blocks):
        if only is None or block in only:
            fate = fates.get(block) if fates else None
            written = [*passages(block, call, parts, conversation, noted), *map(definition, _definitions(fate))]
            tokens = fate.tokens(tokenizer) if fate else block.sizes[tokenizer]
            cards[block] = Card(block, written, tokens, block.full_sizes[tokenizer], fate)
    return cards
