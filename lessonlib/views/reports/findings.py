"""audit(): what a trace cost, and its faults, each with its fix and evidence, ordered by what the fix would save."""

from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from markupsafe import Markup

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.report import Report, audit_of
from lessonlib.analysis.bills import Bill
from lessonlib.i18n import N_, _, join_sentences, ngettext
from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import AS_OF
from lessonlib.trace.trace import trace_of
from lessonlib.views.markup import macros
from lessonlib.views.parts import View, callout, stack
from lessonlib.views.reports.block_links import Pointer, folded_card
from lessonlib.views.reports.spending import spending_view, total_usage
from lessonlib.views.wording import advice
from lessonlib.views.wording.figures import dollars, numbered
from lessonlib.views.wording.trace_notes import unrecorded

CAVEATS = {
    "offline": N_("The offline API's token counts are estimates."),
    "no usage": N_("No usage was recorded, so the tokens and how they were billed are estimates."),
    "partial": N_("The file lacks part of what was sent, such as tools and system."),
    "untimed": N_("No times were recorded: the requests are taken to be less than 5 minutes apart."),
}
UNPRICED, PRICED, NOTES = range(3)  # a fault with no price comes first, since it may matter more than any bill
HEADINGS = [N_("Faults with no price"), N_("Savings, the largest first"), N_("Notes, which are no faults")]


@dataclass(frozen=True)
class Finding:
    kind: str
    request: int  # the first that shows it, counted from 1
    message: str
    fix: str
    lesson: str
    saving: float | None  # dollars, by this fix alone
    is_note: bool
    requests: tuple[int, ...]  # all that paid for it
    tokens: int
    caveats: tuple[str, ...]
    block: Block | None = field(compare=False, repr=False)
    evidence: Evidence = field(compare=False, repr=False)

    def __str__(self) -> str:
        words = _("Request {n}: {message} (lesson {lesson})")
        return words.format(n=self.request, message=self.message, lesson=int(self.lesson[:2]))


class Findings(list[Finding]):
    def __init__(self, report: Report, remarks: list[str]) -> None:
        super().__init__(_finding(evidence, report) for evidence in report.evidence)
        self.sort(key=lambda finding: (_group(finding), -(finding.saving or 0), finding.request))
        self.report = report
        self.cost = total_usage(report.bills).cost  # None if a model's price is unknown
        self.saving = report.saving(report.evidence)
        self.footnotes = [*(_(CAVEATS[caveat]) for caveat in _caveats(report.bills)), *remarks]

    def __bool__(self) -> bool:
        """Notes alone are no failure."""
        return not all(finding.is_note for finding in self)

    def __repr__(self) -> str:
        return findings_view(self, lambda *_place: Markup()).text

    def as_view(self) -> View:
        return findings_view(self, folded_card, in_notebook=True)


def audit(source: Any) -> Findings:
    """Look for known faults in a run, agent, client or trace. Each finding has a kind, request, message and lesson."""
    trace = trace_of(source)
    return Findings(audit_of(trace), unrecorded(trace))


def _finding(evidence: Evidence, report: Report) -> Finding:
    payers = [bill for bill in evidence.payers if bill.total and evidence.tokens]
    is_about_time = evidence.kind in ("cache-break", "uncached-prefix")
    caveats = [caveat for caveat in _caveats(payers) if is_about_time or caveat != "untimed"]
    return Finding(
        evidence.kind,
        evidence.bill.number,
        advice.message(evidence),
        advice.fix(evidence),
        advice.ADVICE[evidence.kind].lesson,
        saving=report.saving([evidence]) or None,
        is_note=evidence.is_note,
        requests=tuple(bill.number for bill in payers) or (evidence.bill.number,),
        tokens=round(evidence.tokens),
        caveats=tuple(caveats if evidence.is_priced or not payers else ["unknown price", *caveats]),
        block=evidence.block,
        evidence=evidence,
    )


def _caveats(bills: list[Bill]) -> list[str]:
    exchanges = [bill.exchange for bill in bills if not bill.exchange.has_failed]
    applies = {
        "offline": any(each.measured and not each.real for each in exchanges),
        "no usage": not all(each.measured for each in exchanges),
        "partial": not all(each.is_whole for each in exchanges),
        "untimed": any(each.time is None for each in exchanges),
    }
    return [caveat for caveat in CAVEATS if applies[caveat]]


def _group(finding: Finding) -> int:
    return NOTES if finding.is_note else PRICED if finding.saving else UNPRICED


def findings_view(findings: Findings, point_at: Pointer, in_notebook: bool = False) -> View:
    parts = [spending_view(findings.report, findings.footnotes)] if findings.report.bills else []
    parts.append(callout(_headline(findings), "grey" if findings else "green"))
    for group, members in groupby(findings, _group):
        heading = _(HEADINGS[group])
        parts.append(View(macros("reports").heading(heading), f"\n{heading}"))
        parts += [_finding_view(finding, point_at, in_notebook) for finding in members]
    return stack(*parts)


def _headline(findings: Findings) -> str:
    if not findings:
        return _("No findings.")
    number = sum(not finding.is_note for finding in findings)
    words = ngettext("{n} finding.", "{n} findings.", number).format(n=number)
    total = _("Together, with each token counted once, the fixes could save about {saving}.")
    is_a_sum = sum(bool(finding.saving) for finding in findings) > 1
    return join_sentences(words, total.format(saving=dollars(findings.saving))) if is_a_sum else words


def _finding_view(finding: Finding, point_at: Pointer, in_notebook: bool) -> View:
    if (finding.kind, finding.evidence.detail) == ("cache-break", "untold"):  # one line, and no advice
        return callout(finding.message)
    fix, size = _("Fix: {fix}").format(fix=finding.fix), _size(finding)
    saving = dollars(finding.saving) if finding.saving else ""
    has_notebook = in_notebook and Path(f"{finding.lesson}.ipynb").is_file()
    link = point_at(finding.request, finding.evidence.bill.exchange, finding.block)
    path = finding.block.path if finding.block else ""
    place = "" if path in finding.message + fix else _("At {path}.").format(path=path)
    figures = join_sentences(place, size, saving and _("The fix could save about {saving}.").format(saving=saving))
    html = macros("reports").finding(finding, fix, saving, size, has_notebook, link)
    return View(html, f"{finding}\n  {fix}\n  {figures}".rstrip())


def _size(finding: Finding) -> str:
    if not finding.tokens:
        return ""
    is_one = finding.requests == (finding.request,)
    words = _("About {tokens:,} tokens.") if is_one else _("About {tokens:,} tokens in {requests}.")
    return words.format(tokens=finding.tokens, requests=numbered(finding.requests))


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
