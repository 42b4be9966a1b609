"""What differs between two requests."""

from markupsafe import Markup

from lessonlib.analysis.model_context import ContextReader
from lessonlib.i18n import _, count, join_names, join_sentences
from lessonlib.messages.blocks import SECTIONS, Block
from lessonlib.messages.json_values import Json, plain_json
from lessonlib.trace.events import Conversation, Exchange
from lessonlib.trace.request_store import Store
from lessonlib.views.cards import Mark, cards_of
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.wording.unseen import gap, shifts


def diff(before: Json, after: Json) -> None:
    """Show the blocks that differ between two requests, such as two from `run.requests`."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        raise TypeError(_("diff takes two requests, such as run.requests[0] or agent.request()."))
    store = Store()
    old, new = store.add(plain_json(before)), store.add(plain_json(after))
    exchange = Exchange(new, Conversation(), previous=Exchange(old, Conversation()))
    dropped, added = exchange.changes
    saw, sees = ContextReader().of_request(old, {}), ContextReader().of_request(new, {})
    left, entered = sees.since(saw)
    settings = [name for name in before | after if name not in SECTIONS and before.get(name) != after.get(name)]
    if dropped or added or settings:
        sentence = _("{blocks} added, {dropped} dropped: about {growth:+,} tokens.").format(
            blocks=count(len(added), "block"), dropped=len(dropped), growth=sees.tokens(new) - saw.tokens(old)
        )
    elif old == new:
        sentence = _("The two requests are identical.")
    else:
        sentence = _("The same blocks, in another order, form or with other marks.")
    if settings:
        sentence += _(" Settings changed: {names}.").format(names=join_names(settings))
    sentence = join_sentences(sentence, *shifts(sees, left, entered), gap(exchange))
    cards = cards_of(old.blocks(), Conversation(), new.tokenizer, {}, saw.fates)
    cards |= cards_of(new.blocks(), Conversation(), new.tokenizer, {}, sees.fates)
    sections: dict[str, list[Markup]] = {section: [] for section in SECTIONS}
    lines = [sentence]
    changes: list[tuple[str, Mark, list[Block]]] = [
        ("-", "dropped", dropped),
        ("~", "left", [block for block in left if block not in added]),
        ("~", "entered", [block for block in entered if block not in added]),
        ("+", "new", added),
    ]
    reworded = {block.name for block in dropped} & {block.name for block in added}  # a fold would hide the change
    for sign, mark, blocks in changes:
        for block in blocks:
            is_brief = block.kind == "tool" and block.name not in reworded
            sections[block.section].append(cards[block].html(mark, is_brief=is_brief))
            lines.append(f"{sign} {cards[block]}")
    html = macros("parts").callout(sentence)
    present(html + macros("cards").changes(sections) if any(sections.values()) else html, "\n".join(lines))
