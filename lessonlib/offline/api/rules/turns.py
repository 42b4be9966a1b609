"""Rules on the order of messages: who may speak when, and the pairing of calls and results."""

from bisect import bisect
from collections.abc import Iterator

from lessonlib.i18n import N_
from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.json_values import Json, as_list
from lessonlib.messages.models import Model
from lessonlib.messages.pairing import pairing_faults
from lessonlib.offline.api.rules.blocks import BLANK
from lessonlib.offline.api.rules.fields import bad_field
from lessonlib.offline.refusal import Refusal

SERVER_CALLS = ("server_tool_use", "mcp_tool_use")


def message_rules(messages: list[Json], model: Model) -> Iterator[Refusal]:
    if not messages:
        yield Refusal("messages: at least one message is required", N_("The history is empty. Add a user message."))
    spoken = [index for index, message in enumerate(messages) if message["role"] != "system"]
    for index, message in enumerate(messages):
        path, role = f"messages.{index}", message["role"]
        may_be_empty = message.get("output_config") or (role == "assistant" and index == len(messages) - 1)
        if not (message.get("content") or may_be_empty):
            demand = "all messages must have non-empty content except for the optional final assistant message"
            yield bad_field(path, demand, BLANK)
        if role != "system":
            continue
        if not model.takes_system_role:
            why = N_("This model takes no system message. Standing instructions go in the top-level system field.")
            yield bad_field(
                path, 'Unexpected role "system". Use the top-level `system` parameter with this model.', why
            )
        place = bisect(spoken, index)
        may_follow = place > 0 and _leaves_the_model_to_speak(messages[spoken[place - 1]])
        may_precede = place == len(spoken) or messages[spoken[place]]["role"] == "assistant"
        if message.get("content") and not (may_follow and may_precede):
            demand = 'role "system" must follow a user turn, and be last or precede an assistant turn.'
            why = N_(
                "A system message goes after a user message or a server tool's result, "
                "and only the model may speak next."
            )
            yield bad_field(path, demand, why)


def _leaves_the_model_to_speak(message: Json) -> bool:
    """It is the user's, or it ends in a server tool's result or a summary."""
    ending = as_list(message["content"])[-1:]
    return message["role"] == "user" or any(block["type"].endswith(("_tool_result", "compaction")) for block in ending)


def pairing_rules(history: list[Block]) -> Iterator[Refusal]:
    """These messages count turns after neighbours of one role are joined, so their paths are not the blocks' own."""
    faults = list(pairing_faults(history))
    for fault in faults:
        path, call_id, places = f"messages.{fault.turn}.content.{fault.position}", fault.block.call_id, [fault.block]
        if fault.kind == "repeated call":
            message = f"{path}: `tool_use` ids must be unique"
            why = N_("Two calls share an id. Was one reply added to the history twice?")
        elif fault.kind == "stray result":
            message = f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {call_id}. "
            message += "Each `tool_result` block must have a corresponding `tool_use` block in the previous message."
            why = N_("A result answers no call. Its id must be that of a tool_use in the message before.")
        elif fault.kind == "repeated result":
            message = f"{path}: each tool_use must have a single result. "
            message += f"Found multiple `tool_result` blocks with id: {call_id}"
            why = N_("One call has two results. Keep one.")
        else:
            places = [other.block for other in faults if other.turn == fault.turn]
            message = f"messages.{fault.turn}: `tool_use` ids were found without `tool_result` blocks immediately "
            message += f"after: {', '.join(block.call_id for block in places)}. "
            message += "Each `tool_use` block must have a corresponding `tool_result` block in the next message."
            why = N_(
                "A call has no result where one is due. The next message must begin with a tool_result of the same id."
            )
        yield Refusal(message, why, *(block.path for block in places))
    called = set()
    for block in history:
        if block.kind in SERVER_CALLS:
            called.add(block.call_id)
        elif block.kind.endswith("_tool_result") and block.call_id not in called:
            message = f"unexpected `tool_use_id` found in `{block.kind}` blocks: {block.call_id}. "
            message += f"Each `{block.kind}` block must have a corresponding `server_tool_use` block before it."
            yield bad_field(block.path, message, N_("A server tool's result has lost its call. Keep both, or neither."))


def prefill_rules(messages: list[Json], history: list[Block], model: Model) -> Iterator[Refusal]:
    roles = [message["role"] for message in messages if message["role"] != "system" or message.get("content")]
    if roles[-1:] != ["assistant"] or model.takes_prefill:
        return
    # A turn that a server tool or a compaction paused is sent back as it is, and is no prefill.
    kinds = [block.kind for turn in merged_turns(history)[-1:] for block in turn]
    if kinds[-1:] != ["compaction"] and set(kinds).isdisjoint(SERVER_CALLS):
        message = (
            "This model does not support assistant message prefill. The conversation must end with a user message."
        )
        why = N_("The history ends with the model's own message. Add a user message.")
        yield Refusal(message, why, f"messages.{len(messages) - 1}")
