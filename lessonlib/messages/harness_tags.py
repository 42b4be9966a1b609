"""A text cut into the pieces that a harness joined: someone's words, notices, summaries, skills' bodies, commands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal[
    "words",  # of whoever speaks in the block's role
    "words or notice",
    "notice",
    "summary",
    "skill",
    "skill and more",  # a body whose end is not marked
    "command",  # typed by the user, and wrapped by the client
    "output",  # of a command that the user ran
]
TAGS: dict[str, Kind] = {
    "system-reminder": "notice",
    "summary": "summary",
    "skill": "skill",
    # Claude Code's
    "local-command-caveat": "notice",
    "local-command-stdout": "notice",
    "local-command-stderr": "notice",
    "task-notification": "notice",
    "user-prompt-submit-hook": "notice",
    "ide_opened_file": "notice",
    "ide_selection": "notice",
    "bash-input": "command",
    "bash-stdout": "output",
    "bash-stderr": "output",
}
OPENING = re.compile(rf'<({"|".join(TAGS)})(?: name="([^"\n]{{0,300}})")?(?: [^>\n]{{0,300}})?>')
SENTENCE_ENDS = (".", "?", "!")  # a tag that is glued to one of these was appended by a program
ENDS_LINE = re.compile(r"[ \t]*(?:\r?\n|\Z)")

# What Claude Code writes with no tag around it.
COMMAND = re.compile(r"(?:\s*<(command-(?:name|message|args))>.*?</\1>){2,3}+\s*", re.S)
SKILL_FOLDER = re.compile(r"Base directory for this skill: (?:[^\n/\\]*+[/\\])*?([^\r\n/\\]++)[/\\]?\r?\n")
NOTICE = re.compile(r"\[Request interrupted by user[^\n]*\]\s*\Z|\(Re-invocation of /|Skill /\S+ is already loaded ")
SUMMARY_REQUEST = re.compile(
    r"(?:CRITICAL: Respond with TEXT ONLY.{0,2000}?)?Your task is to create a detailed summary of ",
    re.S,
)
CONTINUED = "This session is being continued from a previous conversation"
SUMMARY_START = re.compile(r"^(?:Summary|Analysis):|(?<=summarized below:)", re.M)
SUMMARY_END = re.compile(
    r"^(?:If you need specific details from before|The messages after this summary|Recent messages are preserved"
    r"|(?:Please c|C)ontinue the conversation from where)",
    re.M,
)
KEPT_SKILLS = re.compile(r"^The following skills were invoked ", re.M)
KEPT_SKILL = re.compile(r"^### Skill: (\S+)\nPath: .*\n", re.M)


class Piece(NamedTuple):
    kind: Kind
    text: str
    name: str = ""  # of a skill


def tagged_pieces(text: str) -> tuple[Piece, ...]:
    """A tag that is only mentioned, in a sentence or in quoted code, stays among the words."""
    found, start = [], 0
    for opening, end in _spans(text):
        found.append(Piece("words", text[start : opening.start()]))
        found.append(Piece(TAGS[opening[1]], text[opening.start() : end], opening[2] or ""))
        start = end
    rest = text[start:]
    ends_in_reminder = rest.rstrip().endswith("</system-reminder>") and "<system-reminder>" in rest
    found.append(Piece("words or notice" if ends_in_reminder else "words", rest))
    return _filled(found) or (Piece("words", text),)


def text_pieces(text: str) -> tuple[Piece, ...]:
    """Of a text block, which may also hold what a client writes without tags."""
    if folder := SKILL_FOLDER.match(text):
        return (Piece("skill", text, folder[1]),)
    if NOTICE.match(text) or SUMMARY_REQUEST.match(text):
        return (Piece("notice", text),)
    if text.startswith(CONTINUED):
        return _continuation(text)
    found: list[Piece] = []
    for piece in tagged_pieces(text):
        if piece.kind == "words" and (command := COMMAND.match(piece.text)):
            found += [Piece("command", command[0]), Piece("words", piece.text[command.end() :])]
        elif piece.kind == "notice":
            found += kept_skills(piece.text)
        else:
            found.append(piece)
    return _filled(found) or (Piece("words", text),)


def kept_skills(notice: str) -> list[Piece]:
    """After a compaction, Claude Code repeats the bodies that were loaded, in a reminder or a system message."""
    headings = list(KEPT_SKILL.finditer(notice)) if "### Skill: " in notice and KEPT_SKILLS.search(notice) else []
    if not headings:
        return [Piece("notice", notice)]
    found = [Piece("notice", notice[: headings[0].start()])]
    for heading, end in zip(headings, [*(each.start() for each in headings[1:]), None], strict=True):
        is_bounded = end is not None or notice.endswith("</system-reminder>")
        found.append(Piece("skill" if is_bounded else "skill and more", notice[heading.start() : end], heading[1]))
    return found


def _filled(pieces: list[Piece]) -> tuple[Piece, ...]:
    return tuple(piece for piece in pieces if piece.text.strip())


def _continuation(text: str) -> tuple[Piece, ...]:
    """The model's summary stands between the client's opening and its advice."""
    opening = SUMMARY_START.search(text)
    start = opening.start() if opening else len(text.partition("\n")[0])
    advice = SUMMARY_END.search(text, start)
    end = advice.start() if advice else len(text)
    return _filled([Piece("notice", text[:start]), Piece("summary", text[start:end]), Piece("notice", text[end:])])


def _spans(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each tag that a harness set, and where its element ends."""
    closings = _Closings(text)
    start = read = fences = 0  # the last element's end; how far the words since were read; the code fences in them
    is_first = True  # no words stand between the last element and here
    for opening in OPENING.finditer(text):
        if opening.start() < start:
            continue
        words, read = text[read : opening.start()], opening.start()
        fences += words.count("```")
        is_first = is_first and not words.strip()
        starts_line = words.rstrip(" \t").endswith("\n") or words.endswith(SENTENCE_ENDS)
        if fences % 2 == 0 and (end := _end(opening, closings, is_first, starts_line)):
            yield opening, end
            start, read, fences, is_first = end, end, 0, True


def _end(opening: re.Match[str], closings: "_Closings", is_first: bool, starts_line: bool) -> int | None:
    text, tag = opening.string, opening[1]
    ends_line = bool(ENDS_LINE.match(text, opening.end()))
    if tag == "skill" and opening[2] is None:
        return None
    if tag == "summary" and not is_first:  # HTML and C# have this tag too
        before = text[max(0, opening.start() - 80) : opening.start()]
        if not (starts_line and ends_line) or "<details" in before:
            return None
    if not (is_first or starts_line or ends_line):
        return None
    if end := closings.after(opening.end(), rf"</{tag}>(?=[ \t]*(?:\r?\n|\Z|<))"):
        return end
    if is_first and (ends_line or tag != "summary") and (end := closings.after(opening.end(), f"</{tag}>")):
        return end
    return len(text) if is_first and ends_line and text[opening.end() :].strip() else None  # it was cut short


class _Closings:
    """Remembers each search, so that a text full of opening tags is still read once."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: dict[str, re.Match[str] | None] = {}

    def after(self, position: int, pattern: str) -> int | None:
        found = self._found.get(pattern)
        if pattern not in self._found or (found and found.start() < position):
            found = self._found[pattern] = re.compile(pattern).search(self._text, position)
        return found.end() if found else None
