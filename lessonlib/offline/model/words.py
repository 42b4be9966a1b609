"""The words that the model knows, and how it cuts a text into sentences and tokens."""

import re

from lessonlib.skills.matching import EMAIL, SYNONYMS


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


JOINERS = listed("the for with and please now too again thanks , . 。")  # nothing else may follow a value
FILLER = JOINERS | listed("a an my our of ! 请 帮我 一下 的")
# These are no filler, since they can give a value another role: the room that a guest is in is not the one to move to.
PREPOSITIONS = listed("on in at to")
ASKING = listed("what what's which who how is are does say tell me about ? 什么 多少 吗 ？")
READING = listed("read get list search find show describe check look fetch count calculate 读取 查看 查询 获取 搜索")
VETOES = listed("""no not never nothing without except unless instead skip stop cancel withdraw avoid ignore forget
    actually sorry mean wait 不要 不用 不 别 別 勿 禁止 没 算了""")
LIMITS = VETOES | listed("""if when only until after before otherwise over under later tomorrow would each every call
    already leave quit off twice half two three four five ten 如果 只 之前 之后""")

HAN = "\u3000-\u9fff\uff00-\uffef"
CHINESE = "|".join(re.findall(f"[{HAN}]{{2,}}", " ".join([*SYNONYMS, *FILLER, *ASKING, *LIMITS])))
LETTER = rf"""[^\s{HAN}.,;:!?'’"`“”()=]"""
WORD = rf"\.{{0,2}}{LETTER}+(?:(?!,\w+ ?=)[.,:?'’]{{1,3}}{LETTER}+)*|{CHINESE}|\S"
BACKTICKED = re.compile(r"`([^`\n]+)`")
QUOTED = re.compile(r"""`[^`\n]+`|"[^"\n]+"|“[^“”\n]+”|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w)""")
TOKEN = re.compile(rf"(?:`?\b([A-Za-z_]\w{{0,63}})`? ?= ?)?({QUOTED.pattern}|{WORD})")
SENTENCE_END = re.compile(r"\n|(?<=\S[.!?])(?<!^\d\.)\s+|(?<=[.!?][\"”])\s+(?=[A-Z])|(?<=[。！？])", re.M)
NUMBER, ID = re.compile(r"-?\d+(\.\d+)?"), re.compile(r"[A-Za-z][A-Za-z_-]*\d[\w-]*")
PATH = re.compile(r"[\w./~-]*\w\.[A-Za-z]\w{1,7}")
NEEDS_NO_QUOTES = re.compile(rf"{NUMBER.pattern}|{ID.pattern}|{PATH.pattern}|{EMAIL.pattern}|\d{{4}}-\d\d-\d\d")


def tokens(text: str) -> list[str]:
    """A quoted text is one token, and so is name=value."""
    found = [f"{name}={written}" if name else written for name, written in TOKEN.findall(text)]
    return ["not" if re.fullmatch(r"\w+n['’]t", token) else token for token in found]


def unquoted(token: str) -> str:
    return token[1:-1] if QUOTED.fullmatch(token) else token


def is_value(token: str) -> bool:
    return bool(QUOTED.fullmatch(token) or NEEDS_NO_QUOTES.fullmatch(token) or re.match(r"\w+=", token))


def split(text: str, whole: re.Pattern[str] = BACKTICKED, joint: re.Pattern[str] = SENTENCE_END) -> list[str]:
    """Cut at each joint, except inside what must stay whole."""
    masked = whole.sub(lambda inside: "x" * len(inside[0]), text)
    cuts = [0, *(place for found in joint.finditer(masked) for place in found.span()), len(text)]
    return [part for start, end in zip(cuts[::2], cuts[1::2], strict=True) if (part := text[start:end].strip())]


def is_question(clause: str) -> bool:
    return clause.endswith(("?", "？")) or bool(re.match(r"(what|how|which|say|tell)\b", clause, re.I))
