"""What the API refuses without saying where. Whoever refuses and whoever explains must find the same blocks."""

from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.json_values import as_dict, as_list


def blank_texts(blocks: list[Block]) -> list[Block]:
    """All but a single space beside a call, which the API is known to take."""
    blanks = []
    for turn in merged_turns(blocks):
        has_call = any(block.kind == "tool_use" for block in turn)
        for block in turn:
            if block.kind == "text" and not block.text.strip() and not (has_call and block.text == " "):
                blanks.append(block)
    return blanks


def referenced_tools(block: Block) -> list[str]:
    """The names that a search's result, or a change of tools, points to."""
    found = as_list(as_dict(block.data.get("content")).get("tool_references"))
    references = map(as_dict, [*block.parts, *found, block.data.get("tool")])
    return [str(each.get("tool_name", each.get("name"))) for each in references if each.get("type") == "tool_reference"]
