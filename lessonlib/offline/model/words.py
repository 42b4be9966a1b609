"""How the offline model cuts up a text: sentences, word stems, list items and file names."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from lessonlib.messages.tokens import WIDE
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import HAN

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
SENTENCE_END = re.compile(
    r"\n|(?<=[^\d\s][.!?])\s+|(?<=\S\d[.!?])\s+|(?<=\w \d[.!?])\s+|(?<=[.!?][\"”])\s+(?=[A-Z])|(?<=[。！？])"
)
CHINESE_STOP = "的 了 我 你 请 把 一下 这个 一个 帮我 请帮 可以 什么 我的"

remembered = lru_cache(maxsize=4096)  # each request brings the same texts again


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


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


def says(pattern: str, text: str) -> re.Match[str] | None:
    return _compiled(pattern).search(text)


@remembered
def without(pattern: str, text: str) -> str:
    return _compiled(pattern).sub("", text)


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


@remembered
def plain(clause: str) -> str:
    """Without "please", "can you", "if you don't mind" and the like."""
    return POLITE.sub("", without(english.IDIOMS, clause), count=1)


@remembered
def opening_word(clause: str) -> str:
    return next(iter(words_in(plain(clause[:400]))), "")


def guards_in(text: str, among: frozenset[str] = GUARDS) -> list[str]:
    return [word for word in words_in(without(english.WHETHER, plain(text))) if word in among]


@remembered
def is_question(clause: str) -> bool:
    """An order that is put politely, as in "Can you …?", is no question."""
    lead = POLITE.match(clause)
    if lead and says(english.ASKS_YOU, lead[0]):
        return False
    return bool(says(english.QUESTION, without(english.IDIOMS, clause)))


@remembered
def is_statement(clause: str) -> bool:
    return bool(re.match(english.STATEMENT, plain(clause), re.I)) and opening_word(clause) not in VERBS


@remembered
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
    without_extensions = FILE.sub(lambda file: file[0].rpartition(".")[0], text)
    for word in dict.fromkeys(re.findall(rf"[^\W_{WIDE}]+", without_extensions)):
        if word.lower() not in STOP_WORDS and (len(word) > 1 or word.isdigit()):
            found.setdefault(stem(word), word.lower())
    for file in FILE.findall(text):
        extension = file.rpartition(".")[2].lower()
        found[stem(extension)] = f".{extension}"  # so that ".csv" also meets "CSV"
    for run in re.findall("[\u3040-\u9fff\uac00-\ud7af]+", text):
        found |= {pair: pair for n in range(max(1, len(run) - 1)) if (pair := run[n : n + 2]) not in STOP_WORDS}
    return found


@remembered
def terms(text: str) -> frozenset[str]:
    return frozenset(spellings(text))


@remembered
def name_words(name: str) -> tuple[str, ...]:
    """The words of a tool's or parameter's name. An MCP server's prefix is no part of them."""
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name.rpartition("__")[2])
    return tuple(word.lower() for word in words) or (name,)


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


@remembered
def sentences(text: str) -> tuple[str, ...]:
    """Split at line ends and sentence ends, but not inside backticks or after a step's number."""
    masked = QUOTED.sub(lambda value: "x" * len(value[0]), text)
    masked = re.sub(r"“[^“”\n]*”", lambda value: re.sub("[。！？]", "x", value[0]), masked)
    cuts = [0, *(end.end() for end in SENTENCE_END.finditer(masked)), len(text)]
    return tuple(piece for start, end in pairwise(cuts) if (piece := text[start:end].strip()))
