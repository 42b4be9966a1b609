"""The words for what is sent but not in the context, and for what was in the context but is not in the trace."""

from collections import Counter

from lessonlib.analysis.model_context import Seen, unknown_tokens
from lessonlib.i18n import N_, _, count, join_names, ngettext
from lessonlib.messages.blocks import Block
from lessonlib.messages.context_edits import Unseen, Why
from lessonlib.messages.json_values import shorten
from lessonlib.trace.events import Exchange

REASONS: dict[Why, str] = {
    "deferred": N_("deferred"),
    "cleared": N_("cleared by the server"),
    "cleared input": N_("arguments cleared by the server"),
    "compacted": N_("before a compaction block"),
    "expired": N_("ended by its clear_at"),
    "cleared thinking": N_("earlier thinking, removed by the server"),
    "dropped thinking": N_("dropped for its signature"),
}
FIDELITIES = {"exact": ("=", N_("exact")), "partial": ("≈", N_("partial"))}


def absence(unseen: Unseen) -> str:
    words = (
        _("sent, not in the context: {reason}") if unseen.certain else _("sent, perhaps not in the context: {reason}")
    )
    return words.format(reason=_(REASONS[unseen.why]))


def shifts(seen: Seen, left: list[Block], entered: list[Block]) -> list[str]:
    """Sentences on what has just left the context or entered it."""
    sentences = []
    if entered:
        words = ngettext(
            "A tool_reference names {tools}, so its definition is now in the context.",
            "References name {tools}, so their definitions are now in the context.",
            len(entered),
        )
        sentences.append(words.format(tools=shorten(join_names(tool.name for tool in entered), 120)))
    for unseen, n in Counter(seen.unseen[block] for block in left).items():
        if not unseen.certain:
            words = _("The traffic does not tell whether the model sees {blocks} ({reason}).")
        elif unseen.why == "deferred":
            words = ngettext(
                "{n} deferred tool is sent, but is not in the context.",
                "{n} deferred tools are sent, but are not in the context.",
                n,
            )
        else:
            words = ngettext(
                "{n} block is sent, but is not in the context: {reason}.",
                "{n} blocks are sent, but are not in the context: {reason}.",
                n,
            )
        sentences.append(words.format(n=n, blocks=count(n, "block"), reason=_(REASONS[unseen.why])))
    return sentences


def gap(exchange: Exchange) -> str:
    """What the trace cannot show of this request."""
    if exchange.continues_thread:
        return _("The server holds the earlier history, so the model sees more than this.")
    if exchange.unknown:
        words = _("The model saw more than this: the file lacks all or part of {sections}.")
        return words.format(sections=join_names(exchange.unknown))
    return _("It is rebuilt from a transcript, and could not be verified.") if exchange.fidelity == "partial" else ""


def gap_size(exchange: Exchange, seen: Seen) -> str:
    if tokens := unknown_tokens(exchange, seen):
        return _("About {n:,} tokens are unknown: the reported usage less what is known.").format(n=tokens)
    return _("The size of the unknown part cannot be told.") if exchange.unknown else ""
