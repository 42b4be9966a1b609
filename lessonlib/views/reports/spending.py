"""What a trace cost, and where its tokens went: by kind of content, and by tool."""

from typing import NamedTuple

from lessonlib.analysis.audit.report import Report
from lessonlib.analysis.bills import Bill
from lessonlib.analysis.contents import Kind
from lessonlib.i18n import N_, _, join_names, join_sentences
from lessonlib.messages.json_values import shorten
from lessonlib.messages.models import AS_OF
from lessonlib.messages.usage import Usage
from lessonlib.views.markup import macros
from lessonlib.views.parts import View
from lessonlib.views.text_tables import text_grid
from lessonlib.views.wording.figures import dollars

KINDS: dict[Kind, str] = {
    "definitions": N_("tool definitions"),
    "system": N_("system prompt"),
    "skills": N_("skill bodies"),
    "user": N_("user's words"),
    "harness": N_("reminders and summaries"),
    "replies": N_("earlier replies"),
    "thinking": N_("earlier thinking"),
    "calls": N_("tool calls"),
    "results": N_("tool results"),
}
MAX_TOOLS = 8


class Share(NamedTuple):
    label: str
    tokens: float
    cost: float


def total_usage(bills: list[Bill]) -> Usage:
    return sum((bill.usage for bill in bills), Usage())


def cost_sentence(bills: list[Bill]) -> str:
    if (cost := total_usage(bills).cost) is not None:
        words = _("In all, this cost about {cost}, at the prices of {date}.")
        return words.format(cost=dollars(cost), date=AS_OF)
    names = dict.fromkeys(bill.exchange.model or "?" for bill in bills if bill.usage.cost is None)
    return _("The cost is unknown, since the price of {names} is not known.").format(names=shorten(join_names(names)))


def _largest_first(shares: list[Share], is_priced: bool) -> list[Share]:
    """Those with the same label are added up."""
    totals: dict[str, Share] = {}
    for label, tokens, cost in shares:
        total = totals.get(label, Share(label, 0, 0))
        totals[label] = Share(label, total.tokens + tokens, total.cost + cost)
    large = [share for share in totals.values() if share.tokens >= 1 or (is_priced and share.cost >= 0.001)]
    return sorted(large, key=lambda share: -(share.cost if is_priced else share.tokens))


def _by_kind(report: Report, usage: Usage) -> list[Share]:
    """They add up to the whole bill."""
    bills = report.bills
    input_tokens, input_cost = sum(bill.total for bill in bills), sum(bill.input_cost for bill in bills)
    output_cost = sum(bill.output_cost for bill in bills)
    rest = _("added by the API") if all(bill.exchange.is_whole for bill in bills) else _("not in the file")
    shares = [Share(_(KINDS[each.kind]), tokens, report.costs[each]) for each, tokens in report.tokens.items()]
    shares += [
        Share(rest, input_tokens - sum(report.tokens.values()), input_cost - sum(report.costs.values())),
        Share(_("output"), usage.output, output_cost),
        Share(_("the server's own work"), usage.total - input_tokens, (usage.cost or 0) - input_cost - output_cost),
    ]
    return _largest_first(shares, usage.cost is not None)


def _by_tool(report: Report, usage: Usage) -> list[Share]:
    contents = [each for each in report.tokens if each.kind in ("definitions", "calls", "results")]
    shares = [Share(shorten(each.name, 44) or "?", report.tokens[each], report.costs[each]) for each in contents]
    shares = _largest_first(shares, usage.cost is not None)
    if len(rest := shares[MAX_TOOLS:]) > 1:
        label = _("{n} other tools").format(n=len(rest))
        shares[MAX_TOOLS:] = [Share(label, sum(each.tokens for each in rest), sum(each.cost for each in rest))]
    return shares


def _table(heading: str, shares: list[Share], usage: Usage) -> View:
    parts = [each.cost / usage.cost if usage.cost else each.tokens / (usage.total + usage.output) for each in shares]
    columns = {heading: [each.label for each in shares], _("tokens"): [f"{each.tokens:,.0f}" for each in shares]}
    if usage.cost is not None:
        columns[_("cost")] = [dollars(each.cost) for each in shares]
    columns[_("share")] = [f"{part:.0%}" for part in parts]
    header, rows = [*columns], [*zip(*columns.values(), strict=True)]
    return View(macros("reports").shares(header, rows, parts), text_grid(header, rows, right=(1, 2, 3)))


def spending_view(report: Report, caveats: list[str]) -> View:
    usage = total_usage(report.bills)
    cached = _("Of {total:,} input tokens, {read:.0%} were read from the cache, and {written:.0%} written to it.")
    parts = {"read": usage.read / (usage.total or 1), "written": usage.written / (usage.total or 1)}
    opening = join_sentences(cost_sentence(report.bills), cached.format(total=usage.total, **parts))
    splits = {
        _("By content"): _by_kind(report, usage),
        _("By tool: its definition, calls and results"): _by_tool(report, usage),
    }
    tables = [_table(heading, shares, usage) for heading, shares in splits.items() if shares]
    note = join_sentences(_("The split is an estimate, and counts a block in each request that carried it."), *caveats)
    return View(
        macros("reports").spending(opening, tables, note), "\n\n".join(map(str, [opening, *tables, note])) + "\n"
    )
