"""The facts behind one finding. views/wording/advice.py puts them into words."""

from dataclasses import KW_ONLY, dataclass, field

from lessonlib.analysis.audit.savings import Fix
from lessonlib.analysis.bills import Bill
from lessonlib.analysis.cache_misses import Miss
from lessonlib.messages.blocks import Block


@dataclass(eq=False)
class Evidence:
    kind: str  # as docs/audit.md lists them
    bill: Bill  # the first that shows it
    block: Block | None  # the one at fault
    names: tuple[str, ...] = ()  # of the tools, skills or blocks in question
    detail: str = ""  # which form of its kind it is, or the words that it is about
    _: KW_ONLY
    miss: Miss | None = None
    payers: list[Bill] = field(default_factory=list)
    tokens: float = 0  # in all of those
    fix: Fix | None = None  # None if no change is known to save anything
    also: tuple[str, ...] = ()  # further forms, whose fixes the saving needs too
    is_note: bool = False  # worth knowing, but nothing that the user did wrong or can put right
    is_claude_codes: bool = False  # only Claude Code's makers could change it

    @property
    def is_priced(self) -> bool:
        return all(bill.prices for bill in self.payers if bill.total)
