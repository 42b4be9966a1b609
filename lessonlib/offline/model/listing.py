"""Which lines of a request are a catalog of skills, and which tool loads them."""

from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_text import HARNESS_TAG, LOADERS, SKILL_TAG, SUMMARY_TAG
from lessonlib.messages.json_values import Json
from lessonlib.offline.model import english
from lessonlib.offline.model.toolkit import known_to_change, parameters, purpose
from lessonlib.offline.model.words import CATALOG_LINE, has_any, name_words, remembered, words_in

FEWEST_WORDS = 3  # in a description; a shorter one is a setting's value
LONGEST_HEADING = 400


@remembered
def _lines(text: str) -> tuple[tuple[str, str, str], ...]:
    """Each "- name: description" line outside bodies and summaries, after the line that stands above its list."""
    heading, found = "", []
    for line in SUMMARY_TAG.sub("", SKILL_TAG.sub("", text)).split("\n"):
        if entry := CATALOG_LINE.match(line):
            found.append((heading, entry[1], entry[2]))
        elif line.strip() and not line.startswith((" ", "- ")):
            heading = line.strip()[-LONGEST_HEADING:]
    return tuple(found)


@remembered
def _is_from_harness(text: str) -> bool:
    return bool(HARNESS_TAG.match(text))


@remembered
def _introduces(heading: str) -> bool:
    return has_any(words_in(heading.replace("_", " ")), english.CATALOG)


def loader_among(tools: dict[str, Json], heard: list[Block]) -> str:
    """The tool that takes one name, and that speaks of skills or is named above a catalog."""
    if usual := [name for name in LOADERS if name in tools]:
        return usual[0]
    headings = {heading for block in heard if block.kind == "text" for heading, _, _ in _lines(block.text)}
    named = {word for heading in filter(_introduces, headings) for word in words_in(heading)}
    for name, tool in tools.items():
        speaks_of_skills = has_any([*name_words(name), *purpose(tool)], english.SKILL)
        if len(parameters(tool)[1]) == 1 and not known_to_change(tool) and (speaks_of_skills or name.lower() in named):
            return name
    return ""


def catalog_in(heard: list[Block], loader: Json | None) -> dict[str, str]:
    described, slots = str((loader or {}).get("description", "")), parameters(loader or {})[0]
    catalog = {name: text for _, name, text in _lines(described) if name not in slots}
    blocks = [block for block in heard if block.kind == "text"]
    lines = [(block, *line) for block in blocks for line in _lines(block.text)]
    headings = set(filter(_introduces, {heading for _, heading, _, _ in lines}))
    users_own = {block for block in blocks if block.role == "user" and not _is_from_harness(block.text)}
    for block, heading, name, description in lines:
        # A list with no word of skills above it must look like a catalog, and be neither the user's nor titled.
        has_other_title = bool(headings) and (heading.endswith(":") or heading.startswith("#"))
        is_prose = len(description.split()) >= FEWEST_WORDS or not description.isascii()
        looks_so = is_prose and (bool(loader) or "-" in name) and block not in users_own and not has_other_title
        if heading in headings or looks_so:
            catalog[name] = description
    return catalog
