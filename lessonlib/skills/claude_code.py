"""Where Claude Code would list a skill otherwise than we do. Its way of reading was measured on version 2.1.358."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from lessonlib.i18n import N_
from lessonlib.messages.json_values import shorten
from lessonlib.skills.catalog import Catalog, Problem, Skill
from lessonlib.skills.header import SkillError, first_line, read_text, yaml_fields
from lessonlib.skills.scan import FALSE, TRUE, Scan

HEADER = re.compile(r"---\s*\n(.*?)---", re.DOTALL)  # it ends at any three dashes, even inside a line
AWKWARD_VALUE = re.compile(r"""^([\w-]+): +(?![ "'])(.*(?:[][{}*&#!|>%@`]|: ).*)""", re.MULTILINE)
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
KEYS = ("description", "when_to_use", "disable-model-invocation")


def differences(root: Path, catalog: Catalog) -> Iterator[Problem]:
    """Warnings on the catalog of this folder. One that has no fix only informs."""
    scan, skills = Scan(catalog.limits), {skill.file: skill for skill in catalog.skills.values()}
    for file in scan.skill_files(root):
        if found := _misplaced(Path(file), Path(scan.root)) or _read_otherwise(Path(file), skills.get(file), catalog):
            yield Problem(scan.place(file), *found, warning=True)


def _misplaced(file: Path, root: Path) -> tuple[str, str] | None:
    if file.name != "SKILL.md":
        return N_("Claude Code on Linux would not list it."), N_("Rename it SKILL.md, in capitals.")
    if len(file.relative_to(root).parts) > 2 and file.parents[1].name != "skills":
        return N_("Claude Code would not list it."), N_("Move its folder directly into the skills folder.")
    return None


def _read_otherwise(file: Path, skill: Skill | None, catalog: Catalog) -> tuple[str, str] | None:
    try:
        text, data = read_text(file, file.name, catalog.limits), file.read_bytes()
    except SkillError:
        return N_("Claude Code may list it all the same."), ""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (skill and b"\n" not in data):
        return N_("Claude Code would offer it, garbled."), N_("Save it as UTF-8, with LF or CRLF line ends.")
    header = HEADER.match(text)
    fields = _fields(header[1]) if header else {}
    if str(fields.get("disable-model-invocation")).lower() in TRUE:
        return None
    if fields.get("paths", "") not in ("", "**"):
        return N_("Claude Code would not list it at the start, because it has paths."), ""
    description = fields.get("description") or first_line(text[header.end() :] if header else text)
    listed = " ".join(" - ".join(filter(None, [description, fields.get("when_to_use")])).split())
    if not skill:
        return N_("Claude Code would list it all the same, as “{text}”.").format(text=shorten(listed)), ""
    if skill.manual_only:
        return N_("Claude Code would offer it to the model."), _fix(header, fields)
    if listed != " ".join(CONTROL.sub("", skill.description).split()):
        return N_("Claude Code would describe it as “{text}”.").format(text=shorten(listed)), _fix(header, fields)
    return None


def _fields(header: str) -> dict[str, str | None]:
    """It reads YAML. If that fails, it quotes awkward values and tries again, and then it ignores the header."""
    header = CONTROL.sub("", header)  # only our YAML library refuses these
    quoted = AWKWARD_VALUE.sub(lambda line: "{}: '{}'".format(line[1], line[2].replace("'", "''")), header)
    return yaml_fields(header) or yaml_fields(quoted.expandtabs(2)) or {}


def _fix(header: re.Match[str] | None, fields: dict[str, str | None]) -> str:
    if not header:
        return N_("Begin the file with a --- line, with nothing above it, and end the header with another.")
    if str(fields.get("disable-model-invocation", "")).lower() not in TRUE + FALSE:
        return N_("Write true or false.")
    for key in KEYS:
        if key not in fields and key.replace("_", "-") in (typed.lower().replace("_", "-") for typed in fields):
            return N_("Spell the key exactly as {key}.").format(key=key)
    return N_("Write each entry on one line, as key: 'value', with no --- inside it.")
