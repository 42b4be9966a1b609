"""What a trace cost, and where its tokens went: by kind of content, and by tool."""

from collections import defaultdict
from typing import NamedTuple

from markupsafe import Markup

from lessonlib.analysis.audit.report import Report
from lessonlib.analysis.bills import Bill
from lessonlib.analysis.contents import Kind
from lessonlib.analysis.model_context import is_whole
from lessonlib.i18n import N_, _, join_names, join_sentences
from lessonlib.messages.json_values import shorten
from lessonlib.messages.models import AS_OF
from lessonlib.messages.usage import Usage
from lessonlib.views.markup import macros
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


def _opening(report: Report) -> str:
    usage = total_usage(report.bills)
    words = _("Of {total:,} input tokens, {read:.0%} were read from the cache, and {written:.0%} written to it.")
    shares = {"read": usage.read / (usage.total or 1), "written": usage.written / (usage.total or 1)}
    return join_sentences(cost_sentence(report.bills), words.format(total=usage.total, **shares))


def _largest_first(shares: list[Share], is_priced: bool) -> list[Share]:
    """Those with the same label are added up."""
    tokens, costs = defaultdict[str, float](float), defaultdict[str, float](float)
    for share in shares:
        tokens[share.label] += share.tokens
        costs[share.label] += share.cost
    merged = [Share(label, tokens[label], costs[label]) for label in tokens]
    large = [share for share in merged if share.tokens >= 1 or (is_priced and share.cost >= 0.001)]
    return sorted(large, key=lambda share: -(share.cost if is_priced else share.tokens))


def _by_kind(report: Report, usage: Usage) -> list[Share]:
    """They add up to the whole bill."""
    bills = report.bills
    shares = [Share(_(KINDS[each.kind]), tokens, report.costs[each]) for each, tokens in report.tokens.items()]
    priced = [(bill, *bill.prices) for bill in bills if bill.prices]
    input_cost = sum(price * (end - start) * rate for bill, price, _out in priced for start, end, rate in bill.bands)
    output_cost = sum(price * bill.usage.output for bill, _in, price in priced)
    input_tokens = sum(bill.total for bill in bills)
    rest = _("added by the API") if all(is_whole(bill.exchange) for bill in bills) else _("not in the file")
    return [
        *shares,
        Share(rest, input_tokens - sum(report.tokens.values()), input_cost - sum(report.costs.values())),
        Share(_("output"), usage.output, output_cost),
        Share(_("the server's own work"), usage.total - input_tokens, (usage.cost or 0) - input_cost - output_cost),
    ]


def _by_tool(report: Report, is_priced: bool) -> list[Share]:
    contents = [each for each in report.tokens if each.kind in ("definitions", "calls", "results")]
    shares = [Share(shorten(each.name, 44) or "?", report.tokens[each], report.costs[each]) for each in contents]
    shares = _largest_first(shares, is_priced)
    if len(rest := shares[MAX_TOOLS:]) > 1:
        label = _("{n} other tools").format(n=len(rest))
        shares[MAX_TOOLS:] = [Share(label, sum(each.tokens for each in rest), sum(each.cost for each in rest))]
    return shares


def _tables(report: Report) -> dict[str, list[tuple[str, float, list[str]]]]:
    """By heading. A row has a label, its part of the whole, and its figures."""
    usage = total_usage(report.bills)
    is_priced = usage.cost is not None

    def row(share: Share) -> tuple[str, float, list[str]]:
        part = share.cost / usage.cost if usage.cost else share.tokens / (usage.total + usage.output)
        return share.label, part, [f"{share.tokens:,.0f}", *[dollars(share.cost)] * is_priced, f"{part:.0%}"]

    tables = {
        _("By content"): _largest_first(_by_kind(report, usage), is_priced),
        _("By tool: its definition, calls and results"): _by_tool(report, is_priced),
    }
    return {heading: [*map(row, shares)] for heading, shares in tables.items() if shares}


def _columns(report: Report) -> list[str]:
    return [_("tokens"), *[_("cost")] * (total_usage(report.bills).cost is not None), _("share")]


def _footnote(caveats: list[str]) -> str:
    return join_sentences(_("The split is an estimate, and counts a block in each request that carried it."), *caveats)


def spending_text(report: Report, caveats: list[str]) -> str:
    parts = [_opening(report)]
    for heading, rows in _tables(report).items():
        lines = [[label, *figures] for label, _part, figures in rows]
        parts.append(text_grid([heading, *_columns(report)], lines, right=(1, 2, 3)))
    return "\n\n".join([*parts, _footnote(caveats)])


def spending_html(report: Report, caveats: list[str]) -> Markup:
    return macros("reports").spending(_opening(report), _tables(report), _columns(report), _footnote(caveats))
