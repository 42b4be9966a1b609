"""The words that the model knows, and how it cuts a text into sentences and tokens."""

import re
from dataclasses import dataclass
from itertools import pairwise

from lessonlib.messages.json_values import shorten
from lessonlib.skills.matching import EMAIL, SYNONYMS


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = listed("for on in at to from with")
CLOSING = listed("please now too thanks , . ! ? 。 ？")
FILLER = PREPOSITIONS | listed("a an the my our me of and please now too thanks , . ! 请 帮我 一下 的 。")
ASKING = listed("what what's which who how is are does say tell about ? 什么 多少 吗 ？")
READING = listed("read get list search find show describe check look fetch count calculate 读取 查看 查询 获取 搜索")
VETOES = listed("""no not never nothing without except unless instead skip stop cancel withdraw avoid ignore forget
    actually mean wait 不要 不用 不 别 別 勿 禁止 没 算了""")
LIMITS = VETOES | listed("""if when only until after before otherwise over under later tomorrow would each every call
    already leave quit off twice half two three four five ten 如果 只 之前 之后""")

HAN = "\u3000-\u9fff\uff00-\uffef"
CHINESE = "|".join(re.findall(f"[{HAN}]{{2,}}", " ".join([*SYNONYMS, *FILLER, *ASKING, *LIMITS])))
LETTER = rf"""[^\s{HAN}.,;:!?'’"`“”()=]"""
WORD = re.compile(rf"\.{{0,2}}{LETTER}+(?:(?!,\w+ ?=)[.,:?'’]{{1,3}}{LETTER}+)*|{CHINESE}|\S")
BACKTICKED = re.compile(r"`([^`\n]+)`")
QUOTED = re.compile(r"""`[^`\n]+`|"[^"\n]+"|“[^“”\n]+”|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w)""")
TOKEN = re.compile(rf"(?:`?\b([A-Za-z_]\w{{0,63}})`? ?= ?)?(?:({QUOTED.pattern})|({WORD.pattern}))")
SENTENCE_END = re.compile(r"\n|(?<=\S[.!?])(?<!^\d\.)\s+|(?<=[.!?][\"”])\s+(?=[A-Z])|(?<=[。！？])", re.M)
# A token's kind is that of the first pattern that fits all of it.
KINDS = {
    "number": r"-?\d+(\.\d+)?",
    "email": EMAIL.pattern,
    "file": r"[\w./~-]*\w\.[A-Za-z]\w{1,7}",
    "date": r"\d{4}-\d\d-\d\d",
    "day": r"(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Today|Tonight|Yesterday",
    "month": r"January|February|March|April|May|June|July|August|September|October|November|December",
    "id": r"[A-Za-z][A-Za-z_-]*\d[\w-]*",
    "name": r"(?!I$)[A-Z][^\W\d_]*(-[^\W\d_]+)*",
}
KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))


@dataclass(eq=False)
class Token:
    text: str
    kind: str  # one of KINDS, or "word"
    quote: str = ""  # the mark that opens it
    assigned: str = ""  # the name in name=value
    before: str = ""  # the word in front of it
    after: str = ""

    @property
    def is_bare(self) -> bool:
        """Nothing shows where it begins and ends."""
        return self.kind in ("name", "word") and not (self.quote or self.assigned)

    @property
    def is_followed(self) -> bool:
        """By a word that may belong to it, as a unit or the rest of a name does."""
        return self.after.isalpha() and self.after not in FILLER

    @property
    def shown(self) -> str:
        """For a message. A number comes with its unit, which may be what is wrong with it."""
        return shorten(f"{self.text} {self.after}" if self.kind == "number" and self.is_followed else self.text)

    @property
    def word(self) -> str:
        """Nothing, if it is a value."""
        if self.kind != "word" or not self.is_bare:
            return ""
        return "not" if self.text.lower().endswith(("n't", "n’t")) else self.text.lower()


def tokens(text: str) -> list[Token]:
    found: list[Token] = []
    for assigned, quoted, plain in TOKEN.findall(text):
        value = quoted[1:-1] or plain
        kind = str(fits.lastgroup) if (fits := KIND.fullmatch(value)) else "word"
        token = Token(value, kind, quoted[:1], assigned)
        if token.is_bare and (not found or found[-1].text in ",.!"):
            token.kind = "word"  # a capital means nothing here
        elif token.is_bare and found[-1].is_bare and kind == found[-1].kind == "name":
            token.text = f"{found.pop().text} {value}"
        found.append(token)
    for previous, token in pairwise(found):
        token.before, previous.after = previous.word, token.word
    return found


def split(text: str, whole: re.Pattern[str] = BACKTICKED, joint: re.Pattern[str] = SENTENCE_END) -> list[str]:
    """Cut at each joint, except inside what must stay whole."""
    masked = whole.sub(lambda inside: "x" * len(inside[0]), text)
    cuts = [0, *(place for found in joint.finditer(masked) for place in found.span()), len(text)]
    return [part for start, end in zip(cuts[::2], cuts[1::2], strict=True) if (part := text[start:end].strip())]


def is_question(clause: str) -> bool:
    return clause.endswith(("?", "？")) or bool(re.match(r"(what|how|which|say|tell)\b", clause, re.I))
