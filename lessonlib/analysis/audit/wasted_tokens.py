"""Tokens that need not have been sent at all: idle tools, needless bodies, and results too large or already there."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.audit.savings import cutting, saving
from lessonlib.analysis.bills import Bill
from lessonlib.analysis.contents import Content
from lessonlib.messages.blocks import Block

ENOUGH_REPLIES = 20  # in which a tool was offered and not called, to judge it
# Tokens in one request. A few small tools that happened not to be needed are no fault, nor is a second look at a file.
LEAST_TOKENS = {"unused-tools": 500, "repeated-result": 10_000}


def wasted_tokens(bills: list[Bill], costs: dict[Content, float]) -> Iterator[Evidence]:
    groups: dict[tuple[str, str], dict[Content, None]] = defaultdict(dict)
    for content in {content: None for bill in bills for tally in bill.tallies for content in tally.first_blocks}:
        for waste in content.waste:
            groups[waste, "" if waste == "preloaded-body" else content.name][content] = None
    idle, is_judged = _idle_tools(bills)
    groups["unused-tools", ""] = dict.fromkeys(idle)
    for (kind, _name), cuts in groups.items():
        held = {bill: blocks for bill in bills if (blocks := _blocks_of(cuts, bill))}
        sizes = [bill.tokens_of(cuts) for bill in held]
        least_blocks = 2 if kind == "preloaded-body" else 1  # a single body may be all that this agent is for
        first = next((bill for bill in held if len(held[bill]) >= least_blocks), None)
        # What the server may have cleared may have cost nothing, and its copy may have been needed.
        if first and max(sizes) >= LEAST_TOKENS.get(kind, 0) and all(bill.seen.is_certain for bill in held):
            names = tuple(dict.fromkeys(content.name for content in cuts))
            found = Evidence(kind, first, held[first][0], names, payers=[*held], tokens=sum(sizes), is_note=True)
            fix = cutting({*cuts}, held)
            if not saving([fix], costs) and fix.rates:
                found.detail = "minimum"
            elif kind != "unused-tools" or is_judged:
                found.fix, found.is_note = fix, False
            yield found


def _blocks_of(contents: dict[Content, None], bill: Bill) -> list[Block]:
    return [tally.first_blocks[each] for tally in bill.tallies for each in contents if each in tally.first_blocks]


def _idle_tools(bills: list[Bill]) -> tuple[list[Content], bool]:
    """Those that were never called, and whether they were offered often enough to say that they are not needed."""
    exchanges = [bill.exchange for bill in bills]
    used = {block.name for each in exchanges for block in each.added + each.reply if block.kind.endswith("tool_use")}
    if not used and not any(each.reply for each in exchanges):
        return [], False
    # Where the history is not all known, a call may be in the part that is not.
    known = [bill for bill in bills if not bill.exchange.has_failed and "messages" not in bill.exchange.unknown]
    offers = Counter(content for bill in known for content, size in bill.tallies[0].tokens.items() if size)
    idle = [content for content in offers if content.name and content.name not in used]
    judged = [content for content in idle if offers[content] >= ENOUGH_REPLIES]
    return judged or idle, bool(judged)
