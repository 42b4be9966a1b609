"""Why a request missed the cache, in words."""

from itertools import groupby
from os.path import commonprefix

from lessonlib.analysis.bills import Bill
from lessonlib.analysis.cache_misses import Miss
from lessonlib.analysis.prefix_changes import Change
from lessonlib.i18n import N_, _, count
from lessonlib.messages.json_values import shorten
from lessonlib.messages.models import LOOKBACK
from lessonlib.views.wording.unseen import REASONS

CAUSES = {
    "unmarked": N_("the request has no breakpoint"),
    "short": N_("the prefix, about {size:,} tokens, is under the minimum of {minimum:,}"),
    "switched": N_("the model changed from {old} to {new}, and each model has a cache of its own"),
    "reported": N_("the API reports a change in {part}"),
    "first": N_("nothing was cached yet for this prefix"),
}
UNEXPLAINED = N_("nothing that can be seen here explains it")
EDITS = {
    "cleared": N_("the server cleared the result at {path}"),
    "compacted": N_("the server's compaction put a summary in the place of the history"),
}
CHANGES = {
    "setting": N_("the setting “{setting}” changed"),
    "added": N_("{path} was added: “{new}”"),
    "removed": N_("what was {old_path} was removed: “{old}”"),
    "moved": N_("“{old}” moved from {old_path} to {path}"),
    "changed": N_("{path} changed: “{old}” became “{new}”"),
    "spaced": N_("{path} changed only in its white space, at “{new}”"),
}
MAX_CHANGES = 3


def miss_sentence(bill: Bill, miss: Miss) -> str:
    """Every obstacle between the request and the entry that it missed."""
    old, new = (shorten(each.exchange.model) for each in (miss.sender or bill, bill))
    figures = {"size": round(max(bill.marks, default=0)), "minimum": bill.model.cache_minimum}
    cause = _(CAUSES.get(miss.cause, UNEXPLAINED)).format(old=old, new=new, part=shorten(miss.reported), **figures)
    if miss.cause == "switched":  # nothing else matters then
        return cause
    obstacles = _("; ").join(_obstacles(miss))
    if miss.cause == "first" and obstacles:
        return _("nothing was cached yet for this prefix. Against the last one that was, {changes}").format(
            changes=obstacles
        )
    return obstacles or cause


def _obstacles(miss: Miss) -> list[str]:
    obstacles = []
    if miss.edit and miss.edited:
        words = EDITS.get(miss.edit.why, N_("the server left {path} out of the context ({reason})"))
        if not miss.edit.certain:
            words = N_("the server may have cleared {path}, and the reply does not say")
        obstacles.append(_(words).format(path=miss.edited.path, reason=_(REASONS[miss.edit.why])))
    for kind, run in groupby(filter(_is_worth_naming, miss.changes), lambda change: change.kind):
        first, *more = run
        if kind == "removed" and len(more) > 1:
            words = _("{change}, with {blocks} more")
            obstacles.append(words.format(change=_change_sentence(first), blocks=count(len(more), "block")))
        else:
            obstacles += map(_change_sentence, [first, *more])
    if len(obstacles) > MAX_CHANGES:
        obstacles[MAX_CHANGES:] = [_("other differences: {n}").format(n=len(obstacles) - MAX_CHANGES)]
    if miss.expired_after is not None:
        words = _("expired: {minutes:.0f} minutes passed, and the entry lasts {lifetime}")
        obstacles.append(words.format(minutes=miss.expired_after / 60, lifetime=miss.lifetime))
    if miss.unreached:
        words = _("no breakpoint is on the entry's last block, {path}, or on the {n} blocks after it")
        obstacles.append(words.format(n=LOOKBACK - 1, path=miss.unreached.path))
    return obstacles


def _is_worth_naming(change: Change) -> bool:
    """A block that others moved around is still where it was."""
    return not (change.kind == "moved" and change.old and change.new and change.old.path == change.new.path)


def _change_sentence(change: Change) -> str:
    texts = [block.text if block else "" for block in (change.old, change.new)]
    start = 0 if change.kind == "moved" else max(0, len(commonprefix(texts)) - 24)
    old, new = (("…" if start else "") + shorten(text[start:], 56) for text in texts)
    old_path, path = (block.path if block else "" for block in (change.old, change.new))
    words = _(CHANGES[change.kind])
    if change.kind == "changed" and texts[0] == texts[1]:
        words = _("{path} changed: in a field of “{new}”")
    return words.format(setting=change.setting, old=old, new=new, old_path=old_path, path=path)
