"""Skills as the model meets them: a catalog to choose from, and a tool that fetches one body."""

from collections.abc import Callable

from lessonlib.harness.tools import Tool
from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.harness_text import LOADERS, SKILL_TAG, defuse, is_stand_in, skill_asked_for
from lessonlib.messages.json_values import Json
from lessonlib.messages.pairing import with_calls
from lessonlib.skills.catalog import Catalog

CATALOG_HEADING = "Skills are guides on disk. When one fits the request, call load_skill with its name first."
BODY_FOLLOWS = "[skill loaded: its body follows]"


class Loader(Tool):
    """The harness's own load_skill. The catalog limits the size of what it returns."""


def catalog_text(catalog: Catalog | None) -> str:
    lines = [skill.line for skill in catalog.offered] if catalog else []
    return "\n".join([CATALOG_HEADING, *lines]) if lines else ""


def wrap(name: str, body: str) -> str:
    return f'<skill name="{name}">\n{body.replace("</skill>", defuse("</skill>"))}\n</skill>'


def skill_text(catalog: Catalog, name: str) -> str:
    body, files = catalog.load(name), catalog.references(name)
    listing = f"\n\nReference files, which load_skill can fetch: {', '.join(files)}" if files else ""
    return wrap(name, body + listing)


def loaded_bodies(messages: list[Json]) -> dict[str, str]:
    """The bodies that a history still holds, in their tags. A list of past loads would be wrong after compaction.

    A body is known by its place: it is the loader's result, or a block that the harness put after that result or
    after a summary. What a file, a tool or the user says counts for nothing.
    """
    bodies = {}
    for_bodies = ""  # the message whose further texts are the harness's own
    for block, call in with_calls(request_blocks({"messages": messages})):
        message = block.path.rpartition(".")[0]
        name = "" if block.data.get("is_error") else skill_asked_for(call, LOADERS)
        is_text = block.kind == "text" and block.role == "user"
        if (name and block.text == BODY_FOLLOWS) or (is_text and block.text.startswith("<summary>")):
            for_bodies = message
        elif name and not is_stand_in(block.text):
            bodies[name] = block.text if SKILL_TAG.match(block.text) else wrap(name, block.text)
        elif is_text and message == for_bodies and (tag := SKILL_TAG.match(block.text)):
            bodies[tag[1]] = block.text
    return bodies


def loader(current_catalog: Callable[[], Catalog | None], current_history: Callable[[], list[Json]]) -> Loader:
    def load_skill(name: str, file: str = "") -> str:
        """Get the body of a skill from the catalog, or one of the reference files that its body lists."""
        catalog = current_catalog() or Catalog({}, [])
        if name in catalog.skills and catalog.skills[name].manual_only:
            raise PermissionError(f"only the user may invoke {name}.")
        if file:
            return catalog.read_reference(name, file)
        if name in loaded_bodies(current_history()):
            return f"[{name} is already loaded above]"
        return skill_text(catalog, name)

    return Loader(load_skill)
