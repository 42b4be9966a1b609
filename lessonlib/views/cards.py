"""One block as a card: who wrote it, under which role, and how large it is."""

from dataclasses import dataclass, field

from lessonlib.trace.blocks import HARNESS_TAG, LOADERS, Block, count, digest, dump, shorten
from lessonlib.trace.events import Lane
from lessonlib.views import markup as m

AUTHOR_COLOURS = {
    "user": m.BLUE,
    "harness": m.GREY,
    "model": m.PURPLE,
    "parent agent": m.PURPLE,
    "skill file": m.GREEN,
    "tool": m.TEAL,
    "subagent": m.PINK,
}
TAG_AUTHORS = {"system-reminder": "harness", "summary": "model", "skill": "skill file"}
CARD = "border-radius:6px;padding:3px 6px;margin-top:5px"
ID_COLOURS = (m.BLUE, m.GREEN, m.PINK, m.TEAL, m.PURPLE)


@dataclass
class Cards:
    lane: Lane = field(default_factory=Lane)
    tokenizer: int = 0
    fold_limit: int = 6000  # characters kept behind a fold
    called: dict[str, str] = field(default_factory=dict)  # call id -> tool name

    def note_calls(self, blocks: list[Block]) -> None:
        self.called |= {block.call_id: str(block.data.get("name")) for block in blocks if block.kind == "tool_use"}

    def pieces(self, block: Block) -> list[tuple[str, str]]:
        """Author and text of each part of a block. A reminder and the user's words can share one."""
        if block.kind == "tool":
            return [
                ("harness", f"{block.data.get('description', '')}\n{dump(block.data.get('input_schema', block.data))}")
            ]
        if block.role == "assistant":
            return [("model", block.text or f"({block.kind}, with no visible text)")]
        if block.kind == "tool_result":
            name, by_host = (
                self.called.get(block.call_id),
                block.text.startswith(("Denied by the", "Cancelled:", "[skill loaded")),
            )
            loaded = "harness" if block.data.get("is_error") else "skill file"
            author = loaded if name in LOADERS else "subagent" if name in self.lane.subagents else "tool"
            return [("harness" if by_host else author, block.text)]
        speaker = "parent agent" if self.lane.name == "subagent" else "user"
        speaker = speaker if block.role == "user" else "harness"
        pieces, start = [], 0
        for tagged in HARNESS_TAG.finditer(block.text):
            pieces += [(speaker, block.text[start : tagged.start()]), (TAG_AUTHORS[tagged[1]], tagged[0])]
            start = tagged.end()
        pieces.append((speaker, block.text[start:]))
        if len(pieces) > 9:
            pieces[8:-1] = [(pieces[7][0], "".join(text for _, text in pieces[8:-1]))]
        return [(author, text.strip()) for author, text in pieces if text.strip()] or [(speaker, "(blank)")]

    def html(self, block: Block, badge: str = "", unsent: bool = False, brief: bool = False) -> m.Html:
        colour = {"": m.GREY, "DROPPED": m.RED, "REFUSED": m.RED}.get(badge, m.AMBER)
        border = f"{2 if badge else 1}px {'dashed' if unsent else 'solid'} rgba({colour},{1 if badge else 0.45})"
        style = f"border:{border};{CARD};{m.tint(colour, 0.13 if badge else 0.04)}"
        facts = [m.chip(m.tag("b", badge), colour)] if badge else []
        facts += [m.chip("◆ breakpoint", m.BLUE)] if block.marks else []
        facts.append(
            m.span(f"{block.sizes[self.tokenizer]:,} tok", style=f"{m.DIM};margin-left:auto;white-space:nowrap")
        )
        head = "display:flex;flex-wrap:wrap;gap:1px 5px;align-items:baseline"
        if block.kind == "tool":
            name = m.tag("b", shorten(str(block.data.get("name")), 60), style=f"{m.MONO};font-size:12px;min-width:0")
            text = self.pieces(block)[0][1]
            return m.div(m.div(name, *facts, style=head), self._text(text, 0), style=style, class_="block")
        parts: list[m.Html] = []
        for author, text in self.pieces(block):
            labels = [m.chip(f"by {author}", AUTHOR_COLOURS[author])]
            if not parts:
                role = (
                    [m.tag("b", shorten(block.role, 20), style="font-size:12px")] if block.section == "messages" else []
                )
                labels = [*role, *labels, self._kind(block), *facts]
            shown = 420 if badge or block.section == "system" else 100
            body = self._line(text) if brief or (parts and author == "skill file") else self._text(text, shown)
            struck = m.div(body, style="text-decoration:line-through") if badge == "DROPPED" else body
            parts += [m.div(*labels, style=head), struck]
        return m.div(*parts, style=style, class_="block")

    def _kind(self, block: Block) -> m.Html:
        if block.kind == "text":
            return m.Html()
        colour = ID_COLOURS[int(digest(block.call_id), 16) % len(ID_COLOURS)]
        name = block.call_id if len(block.call_id) <= 16 else f"…{block.call_id[-10:]}"
        kind = shorten(block.kind, 40) + (" (error)" if block.data.get("is_error") else "")
        parts = [kind, m.chip(name, colour)] if name else [kind]
        return m.join(*(m.span(part, style=f"{m.MONO};font-size:11px") for part in parts))

    def _text(self, text: str, shown: int) -> m.Html:
        shown = min(shown, self.fold_limit)
        start = "\n".join(text[: shown + 30].split("\n")[: shown // 40 + 1]) if shown else ""
        if len(start) > shown and len(start) < len(text):
            start = start[:shown].rpartition(" ")[0] or start[:shown]
        style = "font-size:12px"
        rest = text[len(start) :]
        if start and len(rest) < 40 and rest.count("\n") < 3:  # a fold would take as much room
            return m.lines(text, style)
        label = f"{len(rest):,} more characters" if start else "definition"
        fold = self._fold(m.span(label, style="opacity:.75;font-size:11px"), rest.lstrip(" "), style)
        return m.join(m.lines(start, style) if start else "", fold)

    def _line(self, text: str) -> m.Html:
        """An older block takes one line, so that what is new stays on the screen."""
        if len(text) <= 60:
            return m.div(text, style="font-size:12px")
        start = shorten(text, 48)
        label = m.span(
            start, m.span(f" ({len(text):,} characters)", style="opacity:.75;font-size:11px"), style="font-size:12px"
        )
        return self._fold(label, text, "font-size:12px")

    def _fold(self, label: m.Html, text: str, style: str) -> m.Html:
        cut = f"\n… and {count(len(text) - self.fold_limit, 'character')} not shown" * (len(text) > self.fold_limit)
        return m.folded(label, m.lines(text[: self.fold_limit] + cut, style))

    def text(self, block: Block) -> str:
        authors = " and ".join(dict.fromkeys(author for author, _ in self.pieces(block)))
        label = " ".join(filter(None, [block.role if block.section == "messages" else "", block.kind, block.call_id]))
        return (
            f"{block.section}: {label}, by {authors}, {block.sizes[self.tokenizer]} tokens: {shorten(block.text, 360)}"
        )
