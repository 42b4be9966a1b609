"""A harness's own text inside a request: reminders, summaries and skills' bodies."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_tags import (
    KEPT_SKILL,
    SKILL_FOLDER,
    SUMMARY_REQUEST,
    Piece,
    kept_skills,
    tagged_pieces,
    text_pieces,
)
from lessonlib.messages.json_values import as_dict
from lessonlib.messages.pairing import with_calls

LOADERS = ("load_skill", "Skill")
SKILL_TAG = re.compile(r'<skill name="([^"\n]{0,300})"[^>\n]{0,300}>(.*?)(?:</skill>|\Z)', re.S)
SUMMARY_TAG = re.compile(r"<summary>(.*?)(?:</summary>|\Z)", re.S)
BRACKETED = re.compile(r"\[[^\n\]]*\]|\([^\n)]*\)|<[^\n>]*>")
# This reads the words of other people's harnesses, and is all that the offline model has to go by.
ASKS_FOR_SUMMARY = re.compile(
    r"\bsummar(?:ise|ize|y)\b.{0,200}\b(?:conversation|chat|history|so far|above|we)\b|^\W*summari[sz]e\W*(`|keep|$)",
    re.I | re.S,
)
LAUNCHED = re.compile(r"Launching skill[^:\n]{0,40}: (\S+)")
FORKED = re.compile(r'Skill "[^"\n]*" completed \(forked')
SKILL_COMMAND = re.compile(r"\s*<command-message>.*?<command-name>/?([^<\s]+)", re.S)  # a local one opens with its name
COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.S)


class Body(NamedTuple):
    name: str
    text: str
    carrier: Block


def defuse(text: str) -> str:
    """Keep text from opening or closing these tags."""
    return re.sub(r"<(?=/?(?:skill[ >]|system-reminder|summary>))", "‹", text)


def pieces(block: Block) -> tuple[Piece, ...]:
    """As far as the block alone shows. `with_pieces` also reads what stands before it."""
    if block.kind == "compaction":
        return (Piece("summary", block.text),)
    if block.role == "assistant" or block.kind not in ("text", "tool_result"):
        return (Piece("words", block.text),)
    if block.kind == "tool_result":
        return tagged_pieces(block.text)
    if block.role == "system" and len(kept := kept_skills(block.text)) > 1:
        return tuple(kept)
    return text_pieces(block.text)


def with_pieces(
    blocks: Iterable[Block], loaders: Container[str] = LOADERS
) -> Iterator[tuple[Block, Block | None, tuple[Piece, ...]]]:
    """Each block, the call that it answers, and its pieces. A body may be known only by the line that announces it."""
    announced: list[str] = []
    has_reference = False
    for block, call in with_calls(blocks):
        found = list(pieces(block))
        if block.role != "user":
            announced, has_reference = [], False
        elif block.kind == "tool_result":
            has_reference = has_reference or any(part.get("type") == "tool_reference" for part in block.parts)
            if (launched := LAUNCHED.match(block.text)) and (not call or call.name in LOADERS):
                announced.append(launched[1])
            if call and not skill_asked_for(call, loaders):  # a file that looks like a skill is still only a file
                found = [Piece("words", each.text) if each.kind == "skill" else each for each in found]
        elif has_reference and block.text.strip() == "Tool loaded.":
            found = [Piece("notice", block.text)]
        elif block.kind == "text":
            found = [_in_turn(piece, announced) for piece in found]
        yield block, call, tuple(found)


def _in_turn(piece: Piece, announced: list[str]) -> Piece:
    """Bodies follow in the order in which they were announced."""
    if piece.kind == "command" and (command := SKILL_COMMAND.match(piece.text)):
        announced.append(command[1])
    elif announced and piece.kind == "notice" and piece.text.startswith("Skill /"):  # it is there already
        announced.pop(0)
    elif announced and piece.kind in ("words", "skill") and not SKILL_TAG.match(piece.text):
        name = next((name for name in announced if name.rpartition(":")[2] == piece.name), announced[0])
        announced.remove(name)
        return Piece("skill", piece.text, name)
    return piece


def words_among(found: Iterable[Piece]) -> str:
    """What the speaker wrote. A command that calls a skill is given as it was typed."""
    words = []
    for piece in found:
        if piece.kind == "words":
            words.append(piece.text)
        elif piece.kind == "words or notice":
            words.append(piece.text.rpartition("<system-reminder>")[0])
        elif piece.kind == "command" and (command := SKILL_COMMAND.match(piece.text)):
            arguments = COMMAND_ARGUMENTS.search(piece.text)
            words.append(f"/{command[1]} {arguments[1] if arguments else ''}\n")
    return "".join(words).strip()


def users_words(block: Block) -> str:
    """What the user wrote, without what the harness put beside it."""
    return words_among(pieces(block)) if block.role == "user" and block.kind == "text" else ""


def is_summary(block: Block) -> bool:
    return block.kind in ("text", "compaction") and any(piece.kind == "summary" for piece in pieces(block))


def asks_for_summary(block: Block) -> bool:
    """In the user's words, or in a client's own."""
    if block.role != "user" or block.kind != "text":
        return False
    return bool(SUMMARY_REQUEST.match(block.text) or ASKS_FOR_SUMMARY.search(users_words(block)[:400]))


def is_stand_in(text: str) -> bool:
    """Is a loader's result one line in brackets, such as [cleared], or Claude Code's word that the body follows?"""
    line = "".join(piece.text for piece in tagged_pieces(text) if piece.kind != "notice").strip()
    return bool(BRACKETED.fullmatch(line) or LAUNCHED.match(line))


def skill_asked_for(call: Block | None, loaders: Container[str]) -> str:
    """The skill whose body this call loads, if it does."""
    arguments = as_dict(call.data.get("input")) if call and call.name in loaders else {}
    if not arguments or arguments.get("file"):
        return ""
    return str(arguments.get("name") or arguments.get("skill") or [*arguments.values()][0])


def skill_bodies(blocks: Iterable[Block], loaders: Container[str] = LOADERS) -> list[Body]:
    """Each skill in sight: inside a skill tag, held by a successful load, or following a line that announces it."""
    found = []
    for block, call, parts in with_pieces(blocks, loaders):
        if block.data.get("is_error"):
            continue
        bodies = [(piece.name, _bare(piece.text)) for piece in parts if piece.kind in ("skill", "skill and more")]
        if not bodies and (name := skill_asked_for(call, loaders)) and not FORKED.match(block.text):
            text = "".join(piece.text for piece in parts if piece.kind != "notice")
            bodies = [] if is_stand_in(text) else [(name, text)]
        found += [Body(name, text.strip(), block) for name, text in bodies]
    return [body for body in found if body.text]


def _bare(body: str) -> str:
    """Without the tags or the heading that a harness put around it."""
    if tagged := SKILL_TAG.match(body):
        return body[tagged.start(2) :].removesuffix("</skill>")
    if heading := KEPT_SKILL.match(body):
        body = body[heading.end() :].removesuffix("</system-reminder>").strip().removesuffix("---")
    folder = SKILL_FOLDER.match(body)
    return body[folder.end() :] if folder else body
