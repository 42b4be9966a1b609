"""The one table of facts about models."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, partial
from typing import Literal, NamedTuple

AS_OF = date(2026, 8, 22)  # also in docs/offline-api.md
DEFAULT_MODEL = "claude-sonnet-4-6"
WRITE_PRICE = {"5m": 1.25, "1h": 2.0}  # times the input price
LONG_PROMPT_PRICE = 5  # times every price, on a model that has a threshold
LIFETIME = {"5m": 300, "1h": 3600}  # seconds
MAX_BREAKPOINTS = 4  # in one request
LOOKBACK = 20  # positions that a breakpoint searches, its own included
# An id, with whatever a provider or a client puts round it, as in us.anthropic.claude-opus-4-6-v1:0 or ...-4-6[1m].
MODEL_ID = re.compile(
    r"(?:.*[./])?claude-(?P<family>[a-z]+)-(?P<major>[1-9])(?:[-.](?P<minor>[1-9]?\d))?"
    r"(?:[-@]\d{8}|-latest|@default)?(?:-v\d(?::\d)?)?(?:\[1m\])?"
)


class Price(NamedTuple):
    input: float  # dollars per million tokens
    output: float
    dearer_above: float = float("inf")  # input tokens


@dataclass(frozen=True)
class Model:
    price: Price | None
    cache_minimum: int = 512
    tool_overhead: tuple[int, int] = (286, 406)  # tokens that the API adds for tools: free choice, forced choice
    read_price: float = 0.1  # times the input price
    tokenizer: int = 1  # 0 before Opus 4.7, 1 since
    window: int = 1_000_000  # tokens, the reply included
    status: Literal["served", "retired", "unknown"] = "served"
    thinking_modes: tuple[str, ...] = ("adaptive", "disabled")
    thinks_by_default: bool = True
    binds_thinking: Literal["never", "if asked", "always"] = "never"  # to the history that stood before it
    keeps_thinking: bool = True  # of earlier turns
    takes_prefill: bool = False
    takes_system_role: bool = True
    takes_forced_tool: bool = True
    compacts: bool = True  # on demand


_v4_7 = partial(Model, thinks_by_default=False, takes_system_role=False)
_v4_6 = partial(_v4_7, tokenizer=0, thinking_modes=("adaptive", "enabled", "disabled"))
_v4_5 = partial(_v4_6, window=200_000, thinking_modes=("enabled", "disabled"), takes_prefill=True, compacts=False)
_retired = partial(_v4_5, cache_minimum=1024, tool_overhead=(497, 589), status="retired", keeps_thinking=False)
_v5_5 = partial(Model, thinking_modes=("adaptive",), binds_thinking="if asked", takes_forced_tool=False)
# Where no tool overhead is published, that of the family's last published model stands in.
MODELS = {
    ("haiku", 4, 5): _v4_5(Price(1, 5), 4096, (496, 588), keeps_thinking=False),
    ("haiku", 5, 5): Model(Price(0.1, 0.5, dearer_above=100_000), 512, (354, 474), binds_thinking="if asked"),
    ("sonnet", 4, 0): _retired(Price(3, 15)),
    ("sonnet", 4, 5): _retired(Price(3, 15)),
    ("sonnet", 4, 6): _v4_6(Price(3, 15), 1024, (497, 589)),
    ("sonnet", 5, 0): Model(Price(2, 10), 1024, (354, 474), takes_system_role=False),
    ("sonnet", 5, 5): _v5_5(Price(2, 10), 512, (354, 474), 0.05, thinking_modes=("adaptive", "between_tools")),
    ("sonnet", 5, 6): _v5_5(Price(2, 10), 512, (354, 474), 0.05, binds_thinking="always"),
    ("opus", 4, 0): _retired(Price(15, 75)),
    ("opus", 4, 1): _retired(Price(15, 75)),
    ("opus", 4, 5): _v4_5(Price(5, 25), 4096, (497, 589)),
    ("opus", 4, 6): _v4_6(Price(5, 25), 4096, (497, 589)),
    ("opus", 4, 7): _v4_7(Price(5, 25), 2048, (675, 804)),
    ("opus", 4, 8): _v4_7(Price(5, 25), 1024, (290, 410), takes_system_role=True),
    ("opus", 5, 0): Model(Price(5, 25)),
    ("opus", 5, 5): _v5_5(Price(4, 20), read_price=0.05),
    ("opus", 5, 6): _v5_5(Price(4, 20), read_price=0.05, binds_thinking="always"),
    ("fable", 5, 0): Model(Price(10, 50), thinking_modes=("adaptive",)),
    ("fable", 5, 1): _v5_5(Price(10, 50), read_price=0.025),
    ("fable", 5, 2): _v5_5(Price(8, 40), read_price=0.025, binds_thinking="always"),
    ("mythos", 5, 0): Model(Price(10, 50), thinking_modes=("adaptive",)),
    ("mythos", 5, 1): _v5_5(Price(10, 50), read_price=0.025, binds_thinking="always"),
    ("mythos", 5, 2): _v5_5(Price(8, 40), read_price=0.025, binds_thinking="always"),
}
UNKNOWN = _v4_6(None, 1024, (497, 589), status="unknown")  # its tokens are estimated as Sonnet 4.6's


def facts(model_id: object) -> Model:
    """The table's row. An id that is newer than the table has the rules of its family's newest, and no price."""
    return _row(str(model_id))


@lru_cache(maxsize=256)
def _row(model_id: str) -> Model:
    if not (named := MODEL_ID.fullmatch(model_id.lower())):
        return UNKNOWN
    model = named["family"], int(named["major"]), int(named["minor"] or 0)
    newest = max((listed for listed in MODELS if listed[0] == named["family"]), default=None)
    return replace(MODELS[newest], price=None) if newest and model > newest else MODELS.get(model, UNKNOWN)
