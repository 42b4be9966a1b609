"""The one table of facts about models."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, partial
from typing import Literal

AS_OF = date(2026, 8, 22)  # also in docs/offline-api.md
DEFAULT_MODEL = "claude-sonnet-4-6"
WRITE_PRICE = {"5m": 1.25, "1h": 2.0}  # times the input price
LONG_PROMPT_PRICE = 5  # times every price, on a model that has a threshold
LIFETIME = {"5m": 300, "1h": 3600}  # seconds
LOOKBACK = 20  # positions that a breakpoint searches, its own included


@dataclass(frozen=True)
class Model:
    input_price: float  # dollars per million tokens
    output_price: float
    cache_minimum: int
    tool_overhead: tuple[int, int]  # tokens that the API adds for tools: free choice, forced choice
    read_price: float = 0.1  # times the input price
    tokenizer: int = 1  # 0 before Opus 4.7, 1 since
    refuses_prefill: bool = True
    refuses_system_role: bool = False
    thinks_by_default: bool = False
    dearer_above: int | None = None  # tokens
    listed: bool = True
    cache_assumed: bool = False  # its read price and minimum are unpublished, so a sibling's stand in
    refuses_thinking: tuple[str, ...] = ("enabled",)  # values of thinking.type
    refuses_forced_tool: bool = False
    binds_thinking: Literal["never", "if asked", "always"] = "never"  # to the history that stood before it
    keeps_thinking: bool = True  # of earlier turns
    compacts: bool = True  # on demand
    window: int = 1_000_000  # tokens, the reply included


_before_4_7 = partial(Model, tokenizer=0, refuses_system_role=True, refuses_thinking=())
_since_5_1 = partial(Model, thinks_by_default=True, binds_thinking="if asked")
_before_4_6 = partial(
    _before_4_7, refuses_prefill=False, refuses_thinking=("adaptive",), compacts=False, window=200_000
)
_ALWAYS_THINKS = ("enabled", "disabled")
MODELS = {
    "haiku-4-5": _before_4_6(1, 5, 4096, (496, 588), keeps_thinking=False),
    "sonnet-4-6": _before_4_7(3, 15, 1024, (497, 589)),
    "sonnet-5": Model(2, 10, 1024, (354, 474), thinks_by_default=True),
    "opus-4-6": _before_4_7(5, 25, 4096, (497, 589)),
    "opus-4-7": Model(5, 25, 2048, (675, 804), refuses_system_role=True),
    "opus-4-8": Model(5, 25, 1024, (290, 410)),
    "opus-5": Model(5, 25, 512, (286, 406), thinks_by_default=True),
    "fable-5": Model(10, 50, 512, (286, 406), thinks_by_default=True, refuses_thinking=_ALWAYS_THINKS),
    # These come from third-party price lists. Where no tool overhead is published, a sibling's stands in.
    "haiku-5-5": _since_5_1(0.1, 0.5, 512, (354, 474), dearer_above=100_000),
    "sonnet-5-5": _since_5_1(2, 10, 512, (354, 474), read_price=0.05, refuses_forced_tool=True),
    "opus-5-5": _since_5_1(4, 20, 512, (286, 406), read_price=0.05),
    "fable-5-1": _since_5_1(10, 50, 512, (286, 406), read_price=0.025, refuses_thinking=_ALWAYS_THINKS),
    "fable-5-2": _since_5_1(
        8, 40, 512, (286, 406), read_price=0.025, refuses_thinking=_ALWAYS_THINKS, binds_thinking="always"
    ),
    # These come from the models' own pages.
    "sonnet-5-6": _since_5_1(
        2, 10, 512, (354, 474), read_price=0.05, cache_assumed=True, refuses_thinking=_ALWAYS_THINKS
    ),
    "opus-5-6": _since_5_1(
        4, 20, 512, (286, 406), read_price=0.05, cache_assumed=True, refuses_thinking=_ALWAYS_THINKS
    ),
}
UNLISTED = replace(MODELS["sonnet-4-6"], refuses_prefill=False, refuses_system_role=False, listed=False)
_OLD = replace(UNLISTED, refuses_system_role=True, refuses_thinking=("adaptive",), compacts=False, window=200_000)
# Older models, which people's transcripts still name, and ids whose rules are known though their prices are not.
FAMILIES = {
    r"opus-4-5": replace(_OLD, listed=True, input_price=5, output_price=25, cache_minimum=4096),
    r"opus-4(-[01])?": replace(_OLD, listed=True, input_price=15, output_price=75, keeps_thinking=False),
    r"sonnet-4(-[05])?": replace(_OLD, listed=True, keeps_thinking=False),
    r"3-.+": replace(_OLD, keeps_thinking=False),
    r"mythos-5-[12]": replace(
        UNLISTED, refuses_prefill=True, thinks_by_default=True, refuses_thinking=("enabled",), binds_thinking="always"
    ),
}


def is_plausible(model_id: str) -> bool:
    return model_id.startswith("claude-") and bool(re.search("opus|sonnet|haiku|fable|mythos", model_id))


def facts(model_id: object) -> Model:
    """The table's row, or Sonnet 4.6's figures with only the refusals that are known to apply."""
    return _row(str(model_id))


@lru_cache(maxsize=256)
def _row(model_id: str) -> Model:
    named = re.fullmatch(r"claude-(.+?)(-\d{8}|-latest)?", model_id)
    name = named[1] if named else ""
    return MODELS.get(name) or next((row for ids, row in FAMILIES.items() if re.fullmatch(ids, name)), UNLISTED)
