"""audit(): the faults of a trace, each with its fix and evidence, ordered by what the fix would save."""

from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from markupsafe import Markup

from lessonlib.analysis import faults
from lessonlib.analysis.audit import audit_of
from lessonlib.analysis.bills import Caveat
from lessonlib.analysis.cache_misses import Miss
from lessonlib.analysis.faults import Fault, Waste
from lessonlib.i18n import N_, _, join_sentences, ngettext
from lessonlib.messages import models
from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json
from lessonlib.trace.events import Exchange
from lessonlib.trace.trace import trace_of
from lessonlib.views.advice import LESSONS, fix_for, numbered, worded
from lessonlib.views.culprits import Pointer
from lessonlib.views.markup import macros

CAVEATS: dict[Caveat, str] = {
    "unknown price": N_("The model's price is not known, so there is no figure in dollars."),
    "offline": N_("The offline API's token counts are estimates."),
    "no usage": N_("No usage was recorded, so the tokens and how they were billed are estimates."),
    "partial": N_("Part of each request is unknown, so the figures are rough."),
    "untimed": N_("No times were recorded: the requests are taken to be less than 5 minutes apart."),
    "assumed price": N_("The model's read price was not published, so its predecessor's stands in."),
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
    caveats: tuple[Caveat, ...]
    exchange: Exchange = field(compare=False, repr=False)
    block: Block | None = field(compare=False, repr=False)

    @property
    def lesson(self) -> str:
        return LESSONS[self.kind]

    def __str__(self) -> str:
        words = _("Request {n}: {message} (lesson {lesson})")
        return words.format(n=self.request, message=self.message, lesson=int(self.lesson[:2]))


class Findings(list[Finding]):
    saving = 0.0  # dollars, with every fix made
    cost: float | None = None  # of the whole trace, if every model's price is known
    misses: list[Miss | None] | None = None  # kept for the strip

    def __bool__(self) -> bool:
        """Notes alone are no failure."""
        return not all(finding.is_note for finding in self)

    def __repr__(self) -> str:
        lines = [headline(self)]
        for group, findings in groupby(self, _group):
            lines += ["", _(HEADINGS[group])]
            for finding in findings:
                lines += [str(finding), "  " + _("Fix: {fix}").format(fix=finding.fix)]
                if evidence := _evidence(finding):
                    lines.append(f"  {evidence}")
        return "\n".join(lines)


def audit(source: Any) -> Findings:
    """Look for known faults in a run, agent, client or trace. Each finding has a kind, request, message and lesson."""
    trace = trace_of(source)
    report, exchanges = audit_of(trace), trace.exchanges
    found = [_finding(fault, waste, exchanges[fault.request - 1]) for fault, waste in report.faults.items()]
    findings = Findings(sorted(found, key=lambda f: ([*HEADINGS].index(_group(f)), -(f.saving or 0), f.request)))
    spent = trace.cost
    findings.saving, findings.misses = min(report.saving, spent), report.misses
    if all(each.error or models.facts(each.request.settings.get("model")).listed for each in exchanges):
        findings.cost = spent
    return findings


def _finding(fault: Fault, waste: Waste, exchange: Exchange) -> Finding:
    kind, message = worded(fault, waste)
    payers = [bill for bill in waste.bills if bill.total and waste.tokens]
    caveats = {caveat for bill in payers for caveat in bill.caveats}
    if not isinstance(fault, faults.CacheBreak | faults.UncachedPrefix):
        caveats.discard("untimed")
    return Finding(
        kind,
        fault.request,
        message,
        fix=fix_for(kind, fault, waste),
        saving=waste.dollars if waste.dollars and waste.is_priced else None,
        is_note=fault.is_note,
        requests=tuple(bill.number for bill in payers) or (fault.request,),
        tokens=round(waste.tokens),
        caveats=tuple(caveat for caveat in CAVEATS if caveat in caveats),
        exchange=exchange,
        block=fault.block,
    )


def _group(finding: Finding) -> str:
    """A fault with no price comes first, since it may matter more than any bill."""
    if finding.is_note:
        return "note"
    return "unpriced" if finding.saving is None else "priced"


def dollars(amount: float) -> str:
    if 0 < amount < 0.00005:
        return "<$0.0001"
    return f"${amount:,.{2 if amount >= 1 else 4}f}"


def headline(findings: Findings) -> str:
    if not findings:
        return _("No findings.")
    number = sum(not finding.is_note for finding in findings)
    words = [ngettext("{n} finding.", "{n} findings.", number).format(n=number)]
    if any(_group(finding) == "priced" for finding in findings):
        total = _("With each token counted once, the fixes could save about {saving}, at the prices of {date}.")
        words.append(total.format(saving=dollars(findings.saving), date=models.AS_OF))
        if findings.cost is not None:
            words.append(_("All the requests cost about {cost}.").format(cost=dollars(findings.cost)))
    return join_sentences(*words)


def _evidence(finding: Finding) -> str:
    words = [_("At {path}.").format(path=finding.block.path)] if finding.block else []
    if finding.tokens:
        tokens = _("About {tokens:,} tokens in {requests}.")
        words.append(tokens.format(tokens=finding.tokens, requests=numbered(finding.requests)))
    if finding.saving is not None:
        saving = _("The fix could save about {saving}, at the prices of {date}.")
        words.append(saving.format(saving=dollars(finding.saving), date=models.AS_OF))
    return join_sentences(*words, *(_(CAVEATS[caveat]) for caveat in finding.caveats))


def findings_json(findings: Findings) -> Json:
    names = ("kind", "is_note", "request", "message", "fix", "lesson", "saving", "tokens", "requests", "caveats")
    rows = []
    for finding in findings:
        row = {name: getattr(finding, name) for name in names}
        rows.append(row | {"saving": _rounded(finding.saving), "block": finding.block.path if finding.block else None})
    totals = {"cost": _rounded(findings.cost), "saving": _rounded(findings.saving)}
    return {"prices_as_of": str(models.AS_OF), **totals, "findings": rows}


def _rounded(amount: float | None) -> float | None:
    """The last digits of a sum depend on its order, and on the version of Python."""
    return None if amount is None else round(amount, 9)


def findings_html(findings: Findings, point_at: Pointer, in_notebook: bool) -> Markup:
    parts = macros("parts")
    pieces = [parts.callout(headline(findings), "grey" if findings else "green")]
    for group, members in groupby(findings, _group):
        pieces.append(macros("reports").heading(_(HEADINGS[group])))
        for finding in members:
            lesson = _("Lesson {n} of the context workbook shows this.").format(n=int(finding.lesson[:2]))
            has_notebook = in_notebook and Path(f"{finding.lesson}.ipynb").is_file()
            culprit = point_at(finding.request, finding.exchange, finding.block)
            saving = dollars(finding.saving) if group == "priced" and finding.saving else ""
            pieces.append(macros("reports").finding(finding, saving, _evidence(finding), lesson, has_notebook, culprit))
    return Markup().join(pieces)
