"""Rules on a request's settings: the model, the length of the reply, sampling and thinking."""

import re
from collections.abc import Collection, Iterator

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import facts
from lessonlib.offline.api.rules.fields import wrong_value
from lessonlib.offline.refusal import Refusal

STRICT_VERSION = "2026-10-21"  # of the API, which the SDK sends
MIN_BUDGET = 1024


def thinks(body: Json) -> bool:
    mode = body.get("thinking", {}).get("type")
    return facts(body["model"]).thinks_by_default if mode is None else mode != "disabled"


def forces_a_call(body: Json) -> bool:
    return body.get("tool_choice", {}).get("type") in ("any", "tool")


def demands_on_the_reply(body: Json) -> list[str]:
    has_format = as_dict(body.get("output_config")).get("format") or body.get("output_format")
    demands = {"a forced tool_choice": forces_a_call(body), "output_config.format": has_format}
    return [name for name, is_made in demands.items() if is_made]


def setting_rules(body: Json, version: str) -> Iterator[Refusal]:
    model, is_strict = facts(body["model"]), version >= STRICT_VERSION
    is_spelt_right = re.fullmatch(r"claude-[a-z]+(-\d+)+", body["model"])
    if not is_spelt_right or model.status == "unknown" or (model.status == "retired" and is_strict):
        yield Refusal(f"model: {body['model']}", N_("No model has this id. It may be misspelt or retired."), status=404)
    if body.get("thread") is not None:
        yield Refusal(
            "thread: the offline API holds no threads. Pass thread=False to the tool runner, "
            "or call messages.create, so that each request carries the whole history."
        )
    for name in ("temperature", "top_p", "top_k"):
        if name in body and is_strict:
            why = N_("This version of the API has no sampling settings. Leave out temperature, top_p and top_k.")
            yield Refusal(f"{name}: not supported in API version {STRICT_VERSION}.", why)
    if body.get("max_tokens", 1) < 0:
        yield wrong_value("max_tokens", "greater than or equal to 0")
    wants_a_reply = body.get("stream") or body.get("compaction") is not None or demands_on_the_reply(body)
    if body.get("max_tokens") == 0 and wants_a_reply:
        message = "max_tokens: 0 cannot be used with a stream or a forced tool_choice. Nor with compaction or a format."
        yield Refusal(message, N_("max_tokens=0 only warms the cache. There is no reply to stream or to shape."))
    if forces_a_call(body) and not model.takes_forced_tool:
        why = N_('This model cannot be forced to call a tool. Set tool_choice to "auto".')
        yield Refusal('tool_choice: type "tool" and "any" are not supported for this model.', why)


def thinking_rules(body: Json, betas: Collection[str]) -> Iterator[Refusal]:
    mode = body.get("thinking", {}).get("type")
    if mode and mode not in facts(body["model"]).thinking_modes:
        why = N_("This model does not have that thinking mode. Leave thinking out to get its default.")
        yield Refusal(f'"thinking.type.{mode}" is not supported for this model.', why)
    if mode != "enabled":
        return
    if (budget := body["thinking"]["budget_tokens"]) < MIN_BUDGET:
        why = N_("A thinking budget must be at least 1,024 tokens.")
        yield Refusal(f"thinking.enabled.budget_tokens: Input should be greater than or equal to {MIN_BUDGET}", why)
    spans_the_turn = any(beta.startswith("interleaved-thinking") for beta in betas)
    if "max_tokens" in body and body["max_tokens"] <= budget and not spans_the_turn:
        why = N_("Thinking is paid for out of max_tokens, so max_tokens must be larger than its budget.")
        yield Refusal("`max_tokens` must be greater than `thinking.budget_tokens`.", why)
    if forces_a_call(body):
        why = N_('Thinking with a budget cannot go with a forced call. Set tool_choice to "auto".')
        yield Refusal("Thinking may not be enabled when tool_choice forces tool use.", why)
