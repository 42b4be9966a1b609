"""The words that the model knows, and how it cuts a text into sentences and tokens."""

import re
from dataclasses import dataclass

from lessonlib.skills.matching import EMAIL, STOP, SYNONYMS, terms


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLER = listed("a an the my our of for with and please now too again thanks , . ! 。 请 帮我 一下 的")
# These are no filler, since they can give a value another role: the room that a guest is in is not the one to move to.
PREPOSITIONS = listed("on in at to")
ASKING = listed("what what's which who how is are does say tell me about ? 什么 多少 吗 ？")
READING = listed("read get list search find show describe check look fetch count calculate 读取 查看 查询 获取 搜索")
PLACES = listed("folder directory")  # prose that has one of these may put a file elsewhere
VETOES = listed("""no not never nothing without except unless instead skip stop cancel withdraw avoid ignore forget
    actually sorry mean wait 不要 不用 不 别 別 勿 禁止 没 算了""")
LIMITS = VETOES | listed("""if when only until after before otherwise over under later tomorrow would each every call
    already leave quit off twice half two three four five ten 如果 只 之前 之后""")

HAN = "\u3000-\u9fff\uff00-\uffef"
CHINESE = "|".join(re.findall(f"[{HAN}]{{2,}}", " ".join([*SYNONYMS, *FILLER, *ASKING, *LIMITS])))
LETTER = rf"""[^\s{HAN}.,;:!?'’"`“”()=]"""
WORD = re.compile(rf"\.{{0,2}}{LETTER}+(?:(?!,\w+ ?=)[.,:?'’]{{1,3}}{LETTER}+)*|{CHINESE}|\S")
BACKTICKED = re.compile(r"`([^`\n]+)`")
QUOTED = re.compile(r"""`[^`\n]+`|"[^"\n]+"|“[^“”\n]+”|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w)""")
ASSIGNED = r"`?\b([A-Za-z_]\w{0,63})`? ?= ?"
TOKEN = re.compile(rf"(?:{ASSIGNED})?(?:({QUOTED.pattern})|({WORD.pattern}))")
SURE_END = re.compile(rf" ?[.。]?$|(,|,? (and |with )?){ASSIGNED}")  # the clause's end, or the next name=value
SENTENCE_END = re.compile(r"\n|(?<=\S[.!?])(?<!^\d\.)\s+|(?<=[.!?][\"”])\s+(?=[A-Z])|(?<=[。！？])", re.M)
# A token's kind is that of the first pattern that fits all of it.
KINDS = {
    "number": r"-?\d+(\.\d+)?",
    "email": EMAIL.pattern,
    "file": r"[\w./~-]*\w\.[A-Za-z]\w{1,7}",
    "date": r"\d{4}-\d\d-\d\d",
    "id": r"[A-Za-z][A-Za-z_-]*\d[\w-]*",
}
KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))


@dataclass(eq=False)
class Token:
    text: str
    kind: str = ""  # one of KINDS, if any fits
    is_quoted: bool = False
    assigned: str = ""  # the name in name=value
    may_run_on: bool = False  # nothing shows where it ends, as in title=Carry on
    word: str = ""  # in lower case, unless it is a value
    lead: str = ""  # the three words in front of it, where … stands for a value
    unit: str = ""  # the word behind it, if that may belong to it

    def follows(self, *phrases: str) -> bool:
        return any(f" {self.lead}".endswith(f" {phrase}") for phrase in phrases)

    def is_among(self, known_terms: frozenset[str]) -> bool:
        """A word with no term of its own, such as "other" or "%", is among none."""
        return bool(own := terms(self.word)) and own <= known_terms

    @property
    def may_be_a_value(self) -> bool:
        """A capital in mid-sentence may open a name."""
        opens_sentence = not self.lead or self.follows(".", "!", "?")
        return not self.word or (self.text[0].isupper() and not opens_sentence and not re.match(r"I\b", self.text))


def tokens(text: str) -> list[Token]:
    found: list[Token] = []
    for match in TOKEN.finditer(text):
        assigned, quoted, plain = match.groups("")
        fits = KIND.fullmatch(quoted[1:-1] or plain)
        token = Token(quoted[1:-1] or plain, str(fits.lastgroup) if fits else "", bool(quoted), assigned)
        is_closed = quoted or token.kind not in ("", "number") or SURE_END.match(text, match.end())
        token.may_run_on = bool(assigned and not is_closed)
        if not (fits or quoted or assigned):
            token.word = re.sub(r"^\w+n['’]t$", "not", plain.lower())
        token.lead = " ".join(each.word or "…" for each in found[-3:])
        if found and token.word.isalpha() and token.word not in STOP | FILLER:
            found[-1].unit = token.word
        found.append(token)
    return found


def split(text: str, whole: re.Pattern[str] = BACKTICKED, joint: re.Pattern[str] = SENTENCE_END) -> list[str]:
    """Cut at each joint, except inside what must stay whole."""
    masked = whole.sub(lambda inside: "x" * len(inside[0]), text)
    cuts = [0, *(place for found in joint.finditer(masked) for place in found.span()), len(text)]
    return [part for start, end in zip(cuts[::2], cuts[1::2], strict=True) if (part := text[start:end].strip())]


def without(phrase: re.Pattern[str], text: str) -> str:
    """Inside quotes it stays, as part of a value."""
    return re.sub(f"({QUOTED.pattern})|(?i:{phrase.pattern})", r"\1", text)


def is_question(clause: str) -> bool:
    return clause.endswith(("?", "？")) or bool(re.match(r"(what|how|which|say|tell)\b", clause, re.I))
