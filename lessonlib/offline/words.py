"""How the offline model cuts up a text: sentences, word stems, list items and file names."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, wraps
from typing import TypeVar

from lessonlib.offline import english
from lessonlib.offline.chinese import HAN
from lessonlib.wire.tokens import WIDE

FILE = re.compile(
    r"(?<![\w./\\~@-])(?:[\w.~-]*/)*(?:[\w-]+(?:\.[\w-]+)*)?\.[A-Za-z][A-Za-z0-9]{1,7}(?![\w/@])", re.ASCII
)
ANY_FILE = FILE.pattern.replace(r"[\w", rf"[{HAN}\w")  # for a glossed text, whose words stand apart
PATH = re.compile(rf"{ANY_FILE}|(?<!\S)\.{{0,2}}/[\w/.-]*\w", re.ASCII)
QUOTED = re.compile(r"``(.+?)``|`([^`\n]+)`")
IN_QUOTES = re.compile(r"""(?<!\w)["“`']((?:[^"“”`'\n]|(?<=\w)'(?=\w))+)["”`'](?!\w)""")
LIST_ITEM = re.compile(
    r"^[ \t]*(?:(?:Step (?=\d+:)|(?!\d+:))(\d+)[.):]|[-*+•]) +(\S.*(?:\n[ \t]+(?!\d+[.)] |[-*+•] )\S.*)*)", re.M
)
NAME_WORD = r"(?:[^\s`*:]|:(?=\S))+"  # a plugin's skill has a colon inside its name, but never one before a space
CATALOG_LINE = re.compile(rf"^[ \t]*[-*] +[`*]*({NAME_WORD}(?: {NAME_WORD}){{0,5}})[`*]*: +(\S.*)$", re.M)
ADDRESS = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
POLITE = re.compile(rf"\W*(?:(?:{english.POLITE})\b\W*){{0,6}}", re.I)
LONGEST_SENTENCE = 1000
Reading = TypeVar("Reading")
CHINESE_STOP = "的 了 我 你 请 把 一下 这个 一个 帮我 请帮 可以 什么 我的"


@cache
def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = listed(f"{english.STOP} {CHINESE_STOP}")
VETOES = listed(english.VETO)
GUARDS = VETOES | listed(english.LIMIT)
LOOKING = listed(english.LOOKING)
WORDY = LOOKING | listed(english.REPORTING)
LEAVING = listed(english.LEAVING)
ALTERING = listed(f"{english.CHANGING} {english.WRITING} {english.DOING}")
VERBS = WORDY | ALTERING | LEAVING


def _remembered(read: Callable[[str], Reading]) -> Callable[[str], Reading]:
    """Each request brings the same sentences again. A long text is not kept, so memory stays small."""
    cached = lru_cache(maxsize=4096)(read)
    return wraps(read)(lambda text: cached(text) if len(text) <= LONGEST_SENTENCE else read(text))


def says(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.I)


def without(pattern: str, text: str) -> str:
    return re.sub(pattern, "", text, flags=re.I)


def _root(word: str) -> str:
    for ending, replacement in english.ENDINGS.items():
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


_CANONICAL = {_root(word): _root(row.split()[0]) for row in english.SYNONYMS for word in row.split()}


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    root = _root(word.lower())
    return _CANONICAL.get(root, root)


COMMON = frozenset(map(stem, english.COMMON.split()))


def words_in(text: str) -> list[str]:
    """Every word, number, file name and sign, in lower case and in order."""
    text = re.sub(r"n['’]t\b", " not", text.lower())
    return re.findall(r"(?:(?<!\w)-)?\w+(?:[./@+-]\w+|,\d{3})*|[^\w\s.,;:!?()'\"`“”‘’#/—–-]", text)


def has_any(words: Iterable[str], among: str) -> bool:
    return not listed(among).isdisjoint(words)


@_remembered
def plain(clause: str) -> str:
    """Without "please", "can you", "if you don't mind" and the like."""
    return POLITE.sub("", without(english.IDIOMS, clause), count=1)


@_remembered
def opening_word(clause: str) -> str:
    return next(iter(words_in(plain(clause[:400]))), "")


def guards_in(text: str, among: frozenset[str] = GUARDS) -> list[str]:
    return [word for word in words_in(without(english.WHETHER, plain(text))) if word in among]


def is_question(clause: str) -> bool:
    """An order that is put politely, as in "Can you …?", is no question."""
    lead = POLITE.match(clause)
    return bool(says(english.QUESTION, without(english.IDIOMS, clause))) and not (
        lead and says(english.ASKS_YOU, lead[0])
    )


def is_statement(clause: str) -> bool:
    return bool(re.match(english.STATEMENT, plain(clause), re.I)) and opening_word(clause) not in VERBS


@_remembered
def is_greeting(text: str) -> bool:
    """With no more than a name or a short remark beside it."""
    rest = plain(text)
    is_bare = not terms(rest) or (len(terms(text)) <= 2 and (is_statement(rest) or re.search(r"\w [A-Z]", text)))
    return bool(says(rf"^\W*(?:{english.GREETING})\b", text) and is_bare)


def past_verb(clause: str) -> str:
    """The verb of a statement about what has been done, which is no order."""
    found = re.match(english.PAST, clause, re.I)
    return found[1] if found and not says(english.QUESTION, clause) else ""


def spellings(text: str) -> dict[str, str]:
    """Each term of a text (word stem, file extension, pair of Chinese characters), with how it was written."""
    found: dict[str, str] = {}
    text = re.sub(ADDRESS, "", text)
    for word in re.findall(rf"[^\W_{WIDE}]+", FILE.sub(lambda file: file[0].rpartition(".")[0], text)):
        if word.lower() not in STOP_WORDS and (len(word) > 1 or word.isdigit()):
            found.setdefault(stem(word), word.lower())
    for file in FILE.findall(text):
        extension = file.rpartition(".")[2].lower()
        found[stem(extension)] = f".{extension}"  # so that ".csv" also meets "CSV"
    for run in re.findall("[\u3040-\u9fff\uac00-\ud7af]+", text):
        found |= {pair: pair for n in range(max(1, len(run) - 1)) if (pair := run[n : n + 2]) not in STOP_WORDS}
    return found


@_remembered
def terms(text: str) -> frozenset[str]:
    return frozenset(spellings(text))


def name_words(name: str) -> list[str]:
    """The words of a tool's or parameter's name. An MCP server's prefix is no part of them."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name.rpartition("__")[2])] or [name]


def verb_of(tool: str) -> str:
    return stem(name_words(tool)[0])


def files_in(text: str) -> list[str]:
    found = list(dict.fromkeys(PATH.findall(text)))
    return [name for name in found if not re.fullmatch(r"\.\w+", name)] or found  # ".csv" alone is only a last resort


def without_quotations(text: str) -> str:
    """A quoted text of several words is data: it orders nothing, and names no file to work on."""
    return IN_QUOTES.sub(lambda quoted: "…" if " " in quoted[1] else quoted[0], text)


def backticked(text: str) -> list[str]:
    return [double or single for double, single in QUOTED.findall(text)]


def sentences(text: str) -> list[str]:
    """Split at line ends and sentence ends, but not inside backticks or after a step's number."""
    masked = QUOTED.sub(lambda value: "x" * len(value[0]), text)
    masked = re.sub(r"“[^“”\n]*”", lambda value: re.sub("[。！？]", "x", value[0]), masked)
    ends = r"\n|(?<=[^\d\s][.!?])\s+|(?<=\S\d[.!?])\s+|(?<=\w \d[.!?])\s+|(?<=[.!?][\"”])\s+(?=[A-Z])|(?<=[。！？])"
    cuts = [0, *(end.end() for end in re.finditer(ends, masked)), len(text)]
    return [piece for start, end in zip(cuts, cuts[1:], strict=False) if (piece := text[start:end].strip())]
