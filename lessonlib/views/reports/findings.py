"""audit(): what a trace cost, and its faults, each with its fix and evidence, ordered by what the fix would save."""

from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from markupsafe import Markup

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.report import Report, audit_of
from lessonlib.analysis.bills import Bill
from lessonlib.analysis.model_context import is_whole
from lessonlib.i18n import N_, _, join_sentences, ngettext
from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import AS_OF
from lessonlib.trace.trace import trace_of
from lessonlib.views.markup import macros
from lessonlib.views.reports.block_links import Pointer
from lessonlib.views.reports.spending import spending_html, spending_text, total_usage
from lessonlib.views.wording import advice
from lessonlib.views.wording.advice import LESSONS
from lessonlib.views.wording.figures import dollars, numbered
from lessonlib.views.wording.trace_notes import unrecorded

CAVEATS = {
    "offline": N_("The offline API's token counts are estimates."),
    "no usage": N_("No usage was recorded, so the tokens and how they were billed are estimates."),
    "partial": N_("The file lacks part of what was sent, such as tools and system."),
    "untimed": N_("No times were recorded: the requests are taken to be less than 5 minutes apart."),
}
HEADINGS = {
    "unpriced": N_("Faults with no price"),
    "priced": N_("Savings, the largest first"),
    "note": N_("Notes, which are no faults"),
}


@dataclass(frozen=True)
class Finding:
    kind: str
    request: int  # the first that shows it, counted from 1
    message: str
    fix: str
    saving: float | None  # dollars, by this fix alone
    is_note: bool
    requests: tuple[int, ...]  # all that paid for it
    tokens: int
    caveats: tuple[str, ...]
    block: Block | None = field(compare=False, repr=False)
    fault: Evidence = field(compare=False, repr=False)

    @property
    def lesson(self) -> str:
        return LESSONS[self.kind]

    def __str__(self) -> str:
        words = _("Request {n}: {message} (lesson {lesson})")
        return words.format(n=self.request, message=self.message, lesson=int(self.lesson[:2]))


class Findings(list[Finding]):
    def __init__(self, report: Report, remarks: list[str]) -> None:
        found = [_finding(fault, report) for fault in report.faults]
        super().__init__(sorted(found, key=lambda f: ([*HEADINGS].index(_group(f)), -(f.saving or 0), f.request)))
        self.report = report
        self.cost = total_usage(report.bills).cost  # None if a model's price is unknown
        self.saving = report.saving(report.faults)
        self.footnotes = [*(_(CAVEATS[caveat]) for caveat in _caveats(report.bills)), *remarks]

    def __bool__(self) -> bool:
        """Notes alone are no failure."""
        return not all(finding.is_note for finding in self)

    def __repr__(self) -> str:
        lines = [spending_text(self.report, self.footnotes), ""] if self.report.bills else []
        lines.append(headline(self))
        for group, findings in groupby(self, _group):
            lines += ["", _(HEADINGS[group])]
            for finding in findings:
                lines += [finding.message] if _is_untold(finding) else _lines(finding)
        return "\n".join(lines)


def audit(source: Any) -> Findings:
    """Look for known faults in a run, agent, client or trace. Each finding has a kind, request, message and lesson."""
    trace = trace_of(source)
    return Findings(audit_of(trace), unrecorded(trace))


def _finding(fault: Evidence, report: Report) -> Finding:
    payers = [bill for bill in fault.payers if bill.total and fault.tokens]
    is_about_time = fault.kind in ("cache-break", "uncached-prefix")
    caveats = [caveat for caveat in _caveats(payers) if is_about_time or caveat != "untimed"]
    return Finding(
        fault.kind,
        fault.bill.number,
        advice.message(fault),
        advice.fix(fault),
        saving=report.saving([fault]) or None,
        is_note=fault.is_note,
        requests=tuple(bill.number for bill in payers) or (fault.bill.number,),
        tokens=round(fault.tokens),
        caveats=tuple(caveats if fault.is_priced or not payers else ["unknown price", *caveats]),
        block=fault.block,
        fault=fault,
    )


def _caveats(bills: list[Bill]) -> list[str]:
    exchanges = [bill.exchange for bill in bills if not bill.exchange.has_failed]
    applies = {
        "offline": any(each.measured and not each.real for each in exchanges),
        "no usage": not all(each.measured for each in exchanges),
        "partial": not all(map(is_whole, exchanges)),
        "untimed": any(each.time is None for each in exchanges),
    }
    return [caveat for caveat in CAVEATS if applies[caveat]]


def _group(finding: Finding) -> str:
    """A fault with no price comes first, since it may matter more than any bill."""
    if finding.is_note:
        return "note"
    return "unpriced" if finding.saving is None else "priced"


def _is_untold(finding: Finding) -> bool:
    """Misses that nothing explains get one line, and no advice."""
    return (finding.kind, finding.fault.detail) == ("cache-break", "untold")


def headline(findings: Findings) -> str:
    if not findings:
        return _("No findings.")
    number = sum(not finding.is_note for finding in findings)
    words = [ngettext("{n} finding.", "{n} findings.", number).format(n=number)]
    if sum(_group(finding) == "priced" for finding in findings) > 1:
        total = _("Together, with each token counted once, the fixes could save about {saving}.")
        words.append(total.format(saving=dollars(findings.saving)))
    return join_sentences(*words)


def _evidence(finding: Finding) -> str:
    words = []
    if finding.tokens and finding.requests == (finding.request,):
        words.append(_("About {tokens:,} tokens.").format(tokens=finding.tokens))
    elif finding.tokens:
        tokens = _("About {tokens:,} tokens in {requests}.")
        words.append(tokens.format(tokens=finding.tokens, requests=numbered(finding.requests)))
    if "unknown price" in finding.caveats and not finding.is_note:
        words.append(_("The model's price is not known, so there is no figure in dollars."))
    return join_sentences(*words)


def _lines(finding: Finding) -> list[str]:
    path = finding.block.path if finding.block else ""
    place = "" if path in finding.message + finding.fix else _("At {path}.").format(path=path)
    saving = _("The fix could save about {saving}.").format(saving=dollars(finding.saving)) if finding.saving else ""
    details = [_("Fix: {fix}").format(fix=finding.fix), join_sentences(place, _evidence(finding), saving)]
    return [str(finding), *(f"  {line}" for line in details if line)]


def findings_json(findings: Findings) -> Json:
    names = ("kind", "is_note", "request", "message", "fix", "lesson", "saving", "tokens", "requests", "caveats")
    rows = []
    for finding in findings:
        row = {name: getattr(finding, name) for name in names}
        rows.append(row | {"saving": _rounded(finding.saving), "block": finding.block.path if finding.block else None})
    totals = {"cost": _rounded(findings.cost), "saving": _rounded(findings.saving)}
    return {"prices_as_of": str(AS_OF), **totals, "findings": rows}


def _rounded(amount: float | None) -> float | None:
    """The last digits of a sum depend on its order, and on the version of Python."""
    return None if amount is None else round(float(amount), 9)


def findings_html(findings: Findings, point_at: Pointer, in_notebook: bool) -> Markup:
    parts, reports = macros("parts"), macros("reports")
    pieces = [spending_html(findings.report, findings.footnotes)] if findings.report.bills else []
    pieces.append(parts.callout(headline(findings), "grey" if findings else "green"))
    for group, members in groupby(findings, _group):
        pieces.append(reports.heading(_(HEADINGS[group])))
        for finding in members:
            if _is_untold(finding):
                pieces.append(parts.callout(finding.message))
                continue
            lesson = _("Lesson {n} of the context workbook shows this.").format(n=int(finding.lesson[:2]))
            has_notebook = in_notebook and Path(f"{finding.lesson}.ipynb").is_file()
            link = point_at(finding.request, finding.fault.bill.exchange, finding.block)
            saving = dollars(finding.saving) if finding.saving else ""
            pieces.append(reports.finding(finding, saving, _evidence(finding), lesson, has_notebook, link))
    return Markup().join(pieces)
