"""What an audit can find. Two faults are equal when they differ only in where they were seen."""

from dataclasses import dataclass, field

from lessonlib.analysis.bills import Bill, Repricing
from lessonlib.analysis.cache_misses import Miss
from lessonlib.messages.blocks import Block
from lessonlib.trace.events import Exchange

Numbered = list[tuple[int, Exchange]]


@dataclass(frozen=True)
class Fault:
    request: int = field(compare=False)  # the first that shows it, counted from 1
    block: Block | None = field(compare=False)  # the one at fault

    @property
    def is_note(self) -> bool:
        """Worth knowing, but the trace does not show that anything is wrong."""
        return False


@dataclass(frozen=True)
class CacheBreak(Fault):
    requests: tuple[int, ...]
    misses: tuple[Miss, ...] = field(compare=False)

    @property
    def is_note(self) -> bool:
        return self.misses[0].cause in ("hidden", "edited")


@dataclass(frozen=True)
class UncachedPrefix(Fault):
    """Its block is the one that should carry the mark, or in a growing history, the one that does."""

    requests: tuple[int, ...]  # those that repeat it
    longest: int  # tokens
    mark: Block | None  # the last that there is, if there is one
    ends_inside: bool  # the rest of its block differs each time
    grows: bool  # it is a conversation's history


@dataclass(frozen=True)
class RepeatedResult(Fault):
    tool: str


@dataclass(frozen=True)
class OversizedResult(Fault):
    tool: str


@dataclass(frozen=True)
class Refused(Fault):
    message: str  # the API's


@dataclass(frozen=True)
class UnusedTools(Fault):
    names: tuple[str, ...]
    is_judged: bool  # the run is long enough to say that they are not needed

    @property
    def is_note(self) -> bool:
        return not self.is_judged


@dataclass(frozen=True)
class PreloadedBodies(Fault):
    names: tuple[str, ...]


@dataclass(frozen=True)
class LoadedTwice(Fault):
    name: str


@dataclass(frozen=True)
class LostSkill(Fault):
    name: str


@dataclass(frozen=True)
class UnpairedCall(Fault):
    how: str  # the kind of its PairingFault
    name: str  # of the tool; for a result, its id


@dataclass(frozen=True)
class RuleNotDelegated(Fault):
    phrase: str


@dataclass(frozen=True)
class PromptOnlyPermission(Fault):
    tool: str
    rule: str


@dataclass
class Waste:
    """The tokens that a fault's fix would spare or make cheaper."""

    bills: list[Bill] = field(default_factory=list)  # of the requests that paid for them
    tokens: float = 0
    dollars: float | None = None  # saved by this fix alone; None if no fix is known to save any
    repricings: list[Repricing] = field(default_factory=list)
    upkeep: float = 0  # dollars that the fix costs besides, for reading what it keeps

    @property
    def is_priced(self) -> bool:
        return all(bill.model.listed for bill in self.bills if bill.total)
