"""Split a SKILL.md into header and body, and read the header's values as their author typed them."""

import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.json_values import dump, shorten

OPENING_FENCE = re.compile(r"[\s\ufeff]*?^([ \t]*)-{3,}[^\S\n]*\n", re.M)
CLOSING_FENCE = re.compile(r"-{3,}|\.\.\.")
ENTRY = re.compile(r"""["']?(?:([\w.-]+)["']?[ \t]*:(?:\s|$)|(name|description)["']?[ \t]*[:：])""", re.I)
BLOCK_SCALAR = re.compile(r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?$", re.M)
YAML_SYNTAX = ('"', "'", "|", ">", "&", "*", "!!str ")  # a value that opens with one of these is first read as YAML
WANTED = ("name", "description", "when-to-use", "disable-model-invocation")


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 64 * 1024
    max_header_bytes: int = 32 * 1024
    max_folders: int = 50_000
    max_aliases: int = 20


class SkillError(UserError):
    """A loader sends its message to the model, so that is English. A traceback shows the translation too."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.fix = cause, fix
        if _(cause) != cause:
            self.add_note(join_sentences(_(cause), _(fix)))


def too_large(what: str, limits: Limits) -> SkillError:
    cause = N_("{what} is over the limit of {limit:,} bytes, so it is refused whole.")
    fix = N_("Split it: keep the steps in SKILL.md, and move the rest into reference files.")
    return SkillError(cause.format(what=what, limit=limits.max_body_bytes), fix)


def read_text(path: str | Path, what: str, limits: Limits) -> str:
    most = 4 * (limits.max_body_bytes + limits.max_header_bytes)  # a Windows line end in UTF-16 takes four bytes
    try:
        with open(path, "rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        cause = N_("{what} cannot be read: {why}.").format(what=what, why=error.strerror)
        raise SkillError(cause, N_("Check the file and its permissions, and scan again.")) from None
    if len(data) > most:
        raise too_large(what, limits)
    with suppress(UserError):
        if "\0" not in (text := decode(data, what)):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise SkillError(N_("{what} is not UTF-8 text.").format(what=what), N_("Save it as UTF-8."))


def split(text: str) -> tuple[str, str]:
    """The header and the body."""
    if not (opening := OPENING_FENCE.match(text)):
        fix = N_("Begin it with a --- line, name: and description: lines, and ---.")
        raise SkillError(N_("The file has no frontmatter."), fix)
    lines, is_in_a_value = text[opening.end() :].split("\n"), False
    for number, line in enumerate(lines):
        is_indented = line.removeprefix(opening[1]).startswith((" ", "\t"))
        if CLOSING_FENCE.fullmatch(line.strip()) and not (is_indented and is_in_a_value):
            return "\n".join(lines[:number]), "\n".join(lines[number + 1 :]).strip()
        if line.strip():  # an indented fence belongs to a long value only if that value has begun
            is_in_a_value = is_indented or bool(BLOCK_SCALAR.match(line.partition(":")[2].strip()))
    raise SkillError(N_("The frontmatter is never closed."), N_("End it with a line that holds only ---."))


def first_line(body: str) -> str:
    """What Claude Code lists for a skill that has no description."""
    return shorten(body.strip().partition("\n")[0].lstrip("# "), 100)


def read_fields(header: str, limits: Limits) -> dict[str, str]:
    """The values that a loader needs, by lower-case key. Other keys are left unread, so they cannot break it."""
    if len(header.encode()) > limits.max_header_bytes:
        cause = N_("The frontmatter is over the limit of {most:,} bytes.").format(most=limits.max_header_bytes)
        raise SkillError(cause, N_("Close it with a --- line, and move long text into the body."))
    anchors = set(re.findall(r"&([\w-]+)", header))
    if anchors and sum(name in anchors for name in re.findall(r"(?<!\*)\*([\w-]+)", header)) > limits.max_aliases:
        cause = N_("The header is over the limit of {limit} YAML aliases.").format(limit=limits.max_aliases)
        raise SkillError(cause, N_("Write the values out."))
    header = textwrap.dedent(header)
    entries: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in header.split("\n"):
        if entry := ENTRY.match(line):
            lines = entries[(entry[1] or entry[2]).lower().replace("_", "-")] = [line[entry.end() :]]
        elif not line.startswith("#"):
            lines.append(line)
    if not entries:  # such as a header in JSON
        return {key.lower(): value for key, value in (yaml_fields(header) or {}).items() if value}
    return {key: _value(key, "\n".join(entries[key]).strip(), header) for key in WANTED if key in entries}


def _value(key: str, typed: str, header: str) -> str:
    """Plain text stays as typed, since YAML would cut it at " #", or refuse it at ": ". So does what YAML refuses."""
    if typed.startswith(YAML_SYNTAX):
        fields = yaml_fields(f"{key}: {typed}\n") or yaml_fields(header) or {}  # an alias needs the whole header
        if (value := fields.get(key)) is not None:
            return value.strip()
    if block := BLOCK_SCALAR.match(typed):  # whose lines are not indented
        typed = typed[block.end() :]
    elif quoted := re.fullmatch(r'"([^"]*)"', typed):  # such as "C:\data", whose \d YAML refuses
        typed = quoted[1]
    if key not in ("description", "when-to-use"):
        typed = re.sub(r"(^|\s)#.*", "", typed)
    paragraphs = re.split(r"\n\s*\n", typed.strip())
    return "\n".join(" ".join(line.strip() for line in paragraph.split("\n")) for paragraph in paragraphs)


def yaml_fields(source: str) -> dict[str, str | None] | None:
    """Each top-level key with its value, if that is text. None for invalid YAML. No alias is ever expanded."""
    import yaml  # slow to import, and few headers need it

    try:
        root = yaml.compose(source, yaml.BaseLoader)
        pairs = root.value if isinstance(root, yaml.MappingNode) else []
        fields = {key.value: value.value if isinstance(value, yaml.ScalarNode) else None for key, value in pairs}
        dump(fields).encode()  # an escape can spell half a surrogate pair
    except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError):
        return None
    return fields
