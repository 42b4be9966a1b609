"""What the offline model can tell about a tool from its definition."""

from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import gloss
from lessonlib.offline.model.words import LOOKING, has_any, name_words, remembered, says, words_in


def visible_tools(blocks: list[Block]) -> dict[str, Json]:
    """A deferred tool is out of sight until something refers to it."""
    offered = [block for block in blocks if block.kind == "tool"]
    tools = {block.name: block.data for block in offered if "input_schema" in block.data or finds_tools(block.data)}
    shown = {name: not tool.get("defer_loading") for name, tool in tools.items()}
    for block in blocks:
        if block.kind in ("tool_addition", "tool_removal"):
            shown[str(as_dict(block.data.get("tool")).get("name"))] = block.kind == "tool_addition"
        elif block.kind.endswith("tool_result"):
            shown |= dict.fromkeys(block.references, True)
    return {name: tool for name, tool in tools.items() if shown[name]}


def parameters(tool: Json) -> tuple[dict[str, Json], list[str]]:
    """Each parameter's schema, and the names of the required ones."""
    schema = as_dict(tool.get("input_schema"))
    properties = {name: as_dict(spec) for name, spec in as_dict(schema.get("properties")).items()}
    required = schema.get("required")
    return properties, [name for name in properties if isinstance(required, list) and name in required]


def purpose(tool: Json) -> tuple[str, ...]:
    """The words of its description's first sentence."""
    return _first_sentence(str(tool.get("description") or ""))


@remembered
def _first_sentence(description: str) -> tuple[str, ...]:
    return tuple(words_in(gloss(description).partition(". ")[0].partition("\n\n")[0]))


def finds_tools(tool: Json) -> bool:
    is_the_servers = str(tool.get("type")).startswith("tool_search_tool_")
    return is_the_servers or bool(says(english.FINDS_TOOLS, " ".join(purpose(tool))))


def search_arguments(finder: Json, words: list[str]) -> Json:
    properties, required = parameters(finder)
    texts = [name for name in [*required, *properties] if properties[name].get("type", "string") == "string"]
    slot = texts[0] if texts else "query"
    words = [word[:24] for word in words[:8]]
    return {slot: "|".join(words) if slot in ("pattern", "regex") else " ".join(words)}


def takes_money(tool: Json) -> bool:
    return any(has_any(name_words(name), english.MONEY_PARAMETER) for name in parameters(tool)[0])


def named_for_a_change(tool: Json) -> bool:
    verb = name_words(tool["name"])[0]
    moves_money = takes_money(tool) and purpose(tool)[:1] in ((), (verb,))
    return verb not in LOOKING and (moves_money or has_any([verb], english.CHANGING))


def known_to_change(tool: Json) -> bool:
    described_so = name_words(tool["name"])[0] not in LOOKING and has_any(purpose(tool)[:1], english.CHANGING)
    return described_so or named_for_a_change(tool)


def only_looks(tool: Json) -> bool:
    """Any tool that does not say that it only looks is taken to change something."""
    verb, opening = name_words(tool["name"])[0], purpose(tool)[:1]
    if verb in LOOKING or name_words(tool["name"]) == ("open", "file"):
        return True
    says_so = has_any(opening, f"{english.LOOKING} {english.DESCRIBES_LOOKING}")
    return says_so and verb not in opening and not known_to_change(tool)


def acts(tool: Json) -> bool:
    """It may change something itself."""
    return not only_looks(tool) and not task_parameter(tool)


def task_parameter(tool: Json) -> str:
    """If the tool hands a request on to another agent, the parameter that takes it."""
    properties, required = parameters(tool)
    texts = [name for name in required or properties if properties[name].get("type", "string") == "string"]
    if known_to_change(tool):
        return ""
    if named := [text for text in texts if text in english.TASK_PARAMETER.split()]:
        return named[0]
    title = name_words(tool["name"])
    is_helper = has_any([*title, *purpose(tool)], english.HELPER) and title[0] not in LOOKING
    return texts[0] if is_helper and len(texts) == 1 else ""
