"""In words: which files a trace came from, and what they lack."""

from datetime import datetime

from lessonlib.i18n import N_, _, count, join_names
from lessonlib.messages.json_values import shorten
from lessonlib.trace.import_notes import Chosen, CutShort, PassedOver, Remark, Unrecorded
from lessonlib.trace.trace import Trace
from lessonlib.views.text_tables import text_grid

MAX_LISTED, MAX_PROBLEMS = 10, 20
UNRECORDED = {
    "compaction": N_("Compactions whose requests are in no file: {n}. The real cost was higher."),
    "subagent": N_("Subagents whose requests are in no file: {n}. The real cost was higher."),
    "output": N_("Replies whose output tokens were counted before they ended: {n}. The real cost was higher."),
}


def remark_text(remark: Remark) -> str:
    match remark:
        case Chosen():
            return _listing(remark)
        case PassedOver(files=files):
            return _("Not read: {files}.").format(files=shorten(join_names(files), 300))
        case CutShort(file=file):
            return _("{file} ends in the middle of a line, which was left out.").format(file=file)
        case Unrecorded(kind=kind, count=number):
            return _(UNRECORDED[kind]).format(n=number)


def _listing(chosen: Chosen) -> str:
    rows = []
    for each in chosen.transcripts[:MAX_LISTED]:
        when = f"{datetime.fromtimestamp(each.modified).astimezone():%Y-%m-%d %H:%M}"
        rows.append([each.name, when, f"{each.size / 1e6:.1f} MB", shorten(each.title, 50)])
    lines = [text_grid([_("transcript"), _("changed"), _("size"), ""], rows)]
    if len(chosen.transcripts) > MAX_LISTED:
        lines.append(_("Older transcripts: {n}.").format(n=len(chosen.transcripts) - MAX_LISTED))
    lines.append(_("Opened {name}. To open another, give its path.").format(name=chosen.opened))
    return "\n".join(lines)


def unrecorded(trace: Trace) -> list[str]:
    """What the cost leaves out."""
    return [remark_text(remark) for remark in trace.remarks if isinstance(remark, Unrecorded)]


def trace_summary(trace: Trace) -> str:
    lines = [count(len(trace.exchanges), "request"), *trace.problems[:MAX_PROBLEMS]]
    if trace.skipped:
        lines[0] += _(", {calls} to other endpoints passed over").format(calls=count(trace.skipped, "call"))
    if len(trace.problems) > MAX_PROBLEMS:
        lines.append(_("… and {n} more broken lines").format(n=len(trace.problems) - MAX_PROBLEMS))
    return "\n".join(lines)


def about(trace: Trace, for_sharing: bool = False) -> str:
    """A page may be passed on, so it does not name the user's other conversations."""
    left_out = Unrecorded | Chosen if for_sharing else Unrecorded
    remarks = [remark for remark in trace.remarks if not isinstance(remark, left_out)]
    return "\n".join([*map(remark_text, remarks), trace_summary(trace)])
