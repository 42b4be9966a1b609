"""Split a SKILL.md into header and body, and read the header's values as their author typed them."""

import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.json_values import shorten

OPENING_FENCE = re.compile(r"[\s\ufeff]*?^([ \t]*)-{3,}[^\S\n]*$", re.M)
CLOSING_FENCE = re.compile(r"\n([ \t]*)(?:-{3,}|\.\.\.)[^\S\n]*$", re.M)
ENTRY = re.compile(r"""["']?(?:([\w.-]+)["']?[ \t]*:(?:\s|$)|(name|description)["']?[ \t]*[:：])""", re.I)
BLOCK_SCALAR = re.compile(r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?$", re.M)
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
    fences = CLOSING_FENCE.finditer(text, opening.end())
    closing = next((each for each in fences if len(each[1]) <= len(opening[1]) or not _inside_value(text, each)), None)
    if not (closing := closing or CLOSING_FENCE.search(text, opening.end())):
        raise SkillError(N_("The frontmatter is never closed."), N_("End it with a line that holds only ---."))
    return text[opening.end() + 1 : closing.start()], text[closing.end() :].strip()


def first_line(body: str) -> str:
    """What Claude Code lists for a skill that has no description."""
    return shorten(body.strip().partition("\n")[0].lstrip("# "), 100)


def _inside_value(text: str, fence: re.Match[str]) -> bool:
    """Is an indented --- a line of a long value, and not a closing fence with stray spaces before it?"""
    above = text[max(0, fence.start() - 2000) : fence.start()].rstrip().rpartition("\n")[2]
    below = text[fence.end() + 1 : fence.end() + 200].partition("\n")[0]
    indent = len(above) - len(above.lstrip())
    continues = below.strip() and below.startswith(fence[1])
    return bool(0 < indent <= len(fence[1]) or continues or re.search(r":\s+[|>][-+\d]*$", above))


def read_fields(header: str, limits: Limits) -> dict[str, str]:
    """The values that a loader needs, by lower-case key. Other keys are left unread, so they cannot break it."""
    if len(header.encode()) > limits.max_header_bytes:
        cause = N_("The frontmatter is over the limit of {most:,} bytes.").format(most=limits.max_header_bytes)
        raise SkillError(cause, N_("Close it with a --- line, and move long text into the body."))
    anchors = set(re.findall(r"&([\w-]+)", header))
    if anchors and sum(name in anchors for name in re.findall(r"(?<!\*)\*([\w-]+)", header)) > limits.max_aliases:
        cause = N_("The header is over the limit of {limit} YAML aliases.").format(limit=limits.max_aliases)
        raise SkillError(cause, N_("Write the values out."))
    header = textwrap.dedent(header) if header[:1] in " \t\n" else header
    entries: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in header.split("\n"):
        entry = ENTRY.match(line)
        if not entry and len(entries) == 1 and "name" in entries and line.lstrip().lower().startswith("description:"):
            entry = ENTRY.match(line := line.lstrip())  # a stray indent: a name has no second line
        if entry:
            lines = entries[(entry[1] or entry[2]).lower().replace("_", "-")] = [line[entry.end() :]]
        elif not line.startswith("#"):
            lines.append(line)
    if not entries:
        return _yaml_texts(header)
    return {key: _value(key, "\n".join(entries[key]).strip(), header) for key in WANTED if key in entries}


def _value(key: str, typed: str, header: str) -> str:
    # YAML is asked only about its own quoting. Plain text it would cut at " #", or refuse at ": ".
    block, alias = BLOCK_SCALAR.match(typed), re.fullmatch(r"\*([\w-]+)", typed)
    is_anchored = typed.startswith("&") and f"*{typed[1:].partition(' ')[0]}" in header
    if block or alias or is_anchored or typed.startswith(('"', "'", "!!str ")):
        for source in (f"{key}: {typed}\n", header):
            if key in (values := _yaml_texts(source)):
                return values[key].strip()
        if alias and f"&{alias[1]}" in header:
            cause = N_("The {key} is an alias of something that is not text.").format(key=key)
            raise SkillError(cause, N_("Write the value out."))
        if block:
            typed = typed[block.end() :]
            if block[0].startswith("|"):
                return textwrap.dedent(typed).strip()
        elif typed[0] == typed[-1] and typed.count(typed[0]) == 2:  # such as "C:\data", whose \d YAML refuses
            typed = typed[1:-1]
    if key not in ("description", "when-to-use"):
        typed = re.sub(r"(^|\s)#.*", "", typed)
    if "\n" not in typed:
        return typed.strip()
    paragraphs = re.split(r"\n\s*\n", typed.strip())
    return "\n".join(" ".join(line.strip() for line in paragraph.split("\n")) for paragraph in paragraphs)


def _yaml_texts(source: str) -> dict[str, str]:
    return {key.lower(): value for key, value in (yaml_fields(source) or {}).items() if value is not None}


def yaml_fields(source: str) -> dict[str, str | None] | None:
    """Each top-level key with its value, if that is text. None for invalid YAML. No alias is ever expanded."""
    import yaml  # slow to import, and few headers need it

    items: list[str | None] = []
    anchors: dict[str | None, str] = {}
    depth = 0
    try:
        for event in yaml.parse(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = event.value.encode().decode()  # half a surrogate pair raises
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                is_text = isinstance(event, yaml.ScalarEvent | yaml.AliasEvent)
                items.append(anchors.get(event.anchor) if is_text else None)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > 20:
                return None
    except (yaml.YAMLError, ValueError):
        return None
    return {key: value for key, value in zip(items[::2], items[1::2], strict=False) if key}
