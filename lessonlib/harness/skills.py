"""Skills as the model meets them: a catalog to choose from, and a tool that fetches one body."""

from collections.abc import Callable

from lessonlib.harness.tools import Tool
from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.harness_text import defuse, skill_bodies
from lessonlib.messages.json_values import Json
from lessonlib.skills.catalog import Catalog

CATALOG_HEADING = "Skills are guides on disk. When one fits the request, call load_skill with its name first."


class Loader(Tool):
    """The harness's own load_skill. The catalog limits the size of what it returns."""


def catalog_text(catalog: Catalog | None) -> str:
    lines = [skill.line for skill in catalog.offered] if catalog else []
    return "\n".join([CATALOG_HEADING, *lines]) if lines else ""


def wrap(name: str, body: str) -> str:
    return f'<skill name="{name}">\n{body.replace("</skill>", defuse("</skill>"))}\n</skill>'


def bodies_in(request: Json) -> dict[str, str]:
    """The bodies that a request still holds. A list of past loads would be wrong after compaction."""
    return {body.name: body.text for body in skill_bodies(request_blocks(request))}


def skill_text(catalog: Catalog, name: str) -> str:
    body, files = catalog.load(name), catalog.references(name)
    listing = f"\n\nReference files, which load_skill can fetch: {', '.join(files)}" if files else ""
    return wrap(name, body + listing)


def loader(current_catalog: Callable[[], Catalog | None], current_request: Callable[[], Json]) -> Loader:
    def load_skill(name: str, file: str = "") -> str:
        """Get the body of a skill from the catalog, or one of the reference files that its body lists."""
        catalog = current_catalog() or Catalog({}, [])
        if name in catalog.skills and catalog.skills[name].manual_only:
            raise PermissionError(f"only the user may invoke {name}.")
        if file:
            return catalog.read_reference(name, file)
        if name in bodies_in(current_request()):
            return f"[{name} is already loaded above]"
        return skill_text(catalog, name)

    return Loader(load_skill)
