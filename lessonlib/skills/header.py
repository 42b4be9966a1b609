"""Split a SKILL.md into header and body, and read the header's values as their author typed them."""

import codecs
import re
import textwrap
from dataclasses import dataclass

from lessonlib.i18n import N_, _, join_sentences

BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
OPENING_FENCE = re.compile(r"[\s\ufeff]*?^([ \t]*)-{3,}[^\S\n]*$", re.M)
CLOSING_FENCE = re.compile(r"\n([ \t]*)(?:-{3,}|\.\.\.)[^\S\n]*$", re.M)
ENTRY = re.compile(r"""["']?(?:([\w.-]+)["']?[ \t]*:(?:\s|$)|(name|description)["']?[ \t]*[:：])""", re.I)
BLOCK_SCALAR = re.compile(r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?$", re.M)
UNREADABLE = re.compile("[\0\ud800-\udfff]")
WANTED = ("name", "description", "when-to-use", "disable-model-invocation")


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 64 * 1024
    max_header_bytes: int = 32 * 1024
    max_folders: int = 50_000
    max_aliases: int = 20


class SkillError(ValueError):
    """A loader sends its message to the model, so that is English. A traceback shows the translation too."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.fix = cause, fix
        if _(cause) != cause:
            self.add_note(join_sentences(_(cause), _(fix)))


def encoding_of(raw: bytes) -> str:
    return next((name for mark, name in BYTE_ORDER_MARKS if raw.startswith(mark)), "utf-8")


def decode(raw: bytes) -> str:
    """Bad bytes are kept as markers, so that a fault in the body cannot hide a good header."""
    encoding = encoding_of(raw)
    if encoding == "utf-8":
        text = raw.decode(encoding, "surrogateescape").lstrip("\ufeff")
    else:
        text = raw.decode(encoding, "replace").replace("\ufffd", "\0")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def require_text(text: str, what: str) -> str:
    if UNREADABLE.search(text):
        raise SkillError(N_("{what} is not UTF-8 text.").format(what=what), N_("Save it as UTF-8."))
    return text


def split(text: str, complete: bool) -> tuple[str, int] | None:
    """The header, and where the body starts. None if more of the file must be read to know."""
    if not (opening := OPENING_FENCE.match(text)):
        if not complete and len(text.strip()) < 3:
            return None
        require_text(text[:200], N_("The file"))
        raise SkillError(
            N_("The file has no frontmatter."), N_("Begin it with a --- line, name: and description: lines, and ---.")
        )
    fallback = None
    for fence in CLOSING_FENCE.finditer(text, opening.end()):
        if fence.end() >= len(text) - 1 and not complete:
            return None
        found = text[opening.end() + 1 : fence.start()], fence.end()
        if len(fence[1]) <= len(opening[1]) or not _inside_value(text, fence):
            return found
        fallback = fallback or found
    if complete and not fallback:
        raise SkillError(N_("The frontmatter is never closed."), N_("End it with a line that holds only ---."))
    return fallback if complete else None


def _inside_value(text: str, fence: re.Match[str]) -> bool:
    """Is an indented --- a line of a long value, and not a closing fence with stray spaces before it?"""
    above = text[max(0, fence.start() - 2000) : fence.start()].rstrip().rpartition("\n")[2]
    below = text[fence.end() + 1 : fence.end() + 200].partition("\n")[0]
    indent = len(above) - len(above.lstrip())
    continues = below.strip() and below.startswith(fence[1])
    return bool(0 < indent <= len(fence[1]) or continues or re.search(r":\s+[|>][-+\d]*$", above))


def read_fields(header: str, limits: Limits) -> dict[str, str]:
    """The values that a loader needs, by lower-case key. Other keys are left unread, so they cannot break it."""
    require_text(header, N_("The file"))
    if "&" in header and "*" in header:
        anchors = set(re.findall(r"&([\w-]+)", header))
        if sum(name in anchors for name in re.findall(r"(?<!\*)\*([\w-]+)", header)) > limits.max_aliases:
            raise SkillError(
                N_("The header is over the limit of {limit} YAML aliases.").format(limit=limits.max_aliases),
                N_("Write the values out."),
            )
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
        return _yaml_scalars(header)
    return {key: _value(key, "\n".join(entries[key]).strip(), header) for key in WANTED if key in entries}


def _value(key: str, typed: str, header: str) -> str:
    # YAML is asked only about its own quoting. Plain text it would cut at " #", or refuse at ": ".
    block, alias = BLOCK_SCALAR.match(typed), re.fullmatch(r"\*([\w-]+)", typed)
    is_anchored = typed.startswith("&") and f"*{typed[1:].partition(' ')[0]}" in header
    if block or alias or is_anchored or typed.startswith(('"', "'", "!!str ")):
        for source in (f"{key}: {typed}\n", header):
            if key in (values := _yaml_scalars(source)):
                return values[key].strip()
        if alias and f"&{alias[1]}" in header:
            raise SkillError(
                N_("The {key} is an alias of something that is not text.").format(key=key), N_("Write the value out.")
            )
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


def _yaml_scalars(source: str) -> dict[str, str]:
    """Top-level text values. Reading events builds nothing, so no alias is expanded and nothing is retyped."""
    import yaml  # slow to import, and few headers need it

    items: list[str | None] = []
    anchors: dict[str | None, str] = {}
    depth = 0
    try:
        for event in yaml.parse(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = event.value
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                is_text = isinstance(event, yaml.ScalarEvent | yaml.AliasEvent)
                items.append(anchors.get(event.anchor) if is_text else None)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > 20:
                return {}
    except (yaml.YAMLError, ValueError):
        return {}
    pairs = zip(items[::2], items[1::2], strict=False)
    return {key.lower(): value for key, value in pairs if key and value is not None and not UNREADABLE.search(value)}
