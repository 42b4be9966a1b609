"""Which skills fit a request, going by the words that their descriptions share with it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from lessonlib.i18n import _, join_names
from lessonlib.messages.tokens import WIDE

THRESHOLD = 1.5
RUNNER_UP = 0.75  # a second skill needs this share of the best score, or words of its own
LONGEST_REMEMBERED = 2000  # so that a server does not keep whole requests alive

FILE = re.compile(
    r"(?<![\w./\\~@-])(?:[\w.~-]*/)*(?:[\w-]+(?:\.[\w-]+)*)?\.[A-Za-z][A-Za-z0-9]{1,7}(?![\w/@])", re.ASCII
)
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
GIVEN_VALUE = re.compile(r'= ?"[^"\n]* [^"\n]*"')  # the words in title="Renew the loan" ask for nothing
UNSPACED = re.compile("[\u3040-\u9fff\uac00-\ud7af]+")  # Chinese, Japanese and Korean
STOP_WORDS = """
a about after again against all also am an and any anything are as at be because been before being both but by can
could did do does doing don done each else every for from had has have he her here him his how i if in into is it
its just let like ll may me might more most much must my need no nor not now of off on once one only or other our
out over own please re s said say says she should so some something such t tell than thank thanks that the their
them then there these they thing this those through to too under up us use used user using ve very want was we were
what when whenever where whether which while who why will with would yes you your
的 了 我 你 请 把 一下 这个 一个 帮我 请帮 可以 什么 我的
"""
COMMON_WORDS = "add check edit file get help list make new read run work write"  # they say little about a topic
# The first word of each row stands for the rest.
SYNONYMS = (
    "read open show view display inspect look see 读 读取 阅读 打开 查看 看",
    "run execute launch 运行 執行 運行 执行 跑",
    "check verify confirm validate 检查 核对 验证",
    "match compare same equal identical agree 一致 相同 比较",
    "add insert append put 添加",
    "edit change modify update revise 修改 编辑",
    "delete remove erase 删除 刪除 删掉 删",
    "get fetch retrieve find lookup 获取 查询",
    "make create generate build 创建",
    "summarise summarize 总结",
    "helper subagent 助手",
    "write 写入 写",
    "send 发送",
    "list 列出",
    "search 搜索",
    "file 文件",
    "program 程序",
    "output 输出",
    "expected 预期",
)
ENDINGS = {"ies": "y", "ied": "y", "ing": "", "ed": "", "ly": "", "ss": "ss", "s": ""}  # and what is left of each


def _root(word: str) -> str:
    for ending, replacement in ENDINGS.items():
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


_CANONICAL = {_root(word): _root(row.split()[0]) for row in SYNONYMS for word in row.split()}


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The same for "runs", "running" and "execute"."""
    root = _root(word.lower())
    return _CANONICAL.get(root, root)


STOP = frozenset(STOP_WORDS.split())
COMMON = frozenset(map(stem, COMMON_WORDS.split()))


def spellings(text: str) -> dict[str, str]:
    """Each term of a text (word stem, file extension, pair of Chinese characters), with how it was written."""
    text = EMAIL.sub("", text)
    without_extensions = FILE.sub(lambda file: file[0].rpartition(".")[0], text)
    words = [word for word in re.findall(rf"[^\W_{WIDE}]+", without_extensions) if len(word) > 1 or word.isdigit()]
    pairs = [run[n : n + 2] for run in UNSPACED.findall(text) for n in range(max(1, len(run) - 1))]
    found: dict[str, str] = {}
    for word in dict.fromkeys(map(str.lower, words + pairs)):
        if word not in STOP:
            found.setdefault(stem(word), word)
    for file in FILE.findall(text):
        extension = file.rpartition(".")[2].lower()
        found[stem(extension)] = f".{extension}"  # so that ".csv" also meets "CSV"
    return found


def terms(text: str) -> frozenset[str]:
    return frozenset(spellings(text)) if len(text) > LONGEST_REMEMBERED else remembered_terms(text)


@lru_cache(maxsize=4096)  # each request brings the same descriptions again
def remembered_terms(text: str) -> frozenset[str]:
    return frozenset(spellings(text))


@dataclass(frozen=True)
class Score:
    name: str
    weights: dict[str, float]  # by shared word, as the request spells it
    named: bool = False

    @property
    def value(self) -> float:
        return round(sum(self.weights.values()), 1)

    def __str__(self) -> str:
        if self.named:
            return _("{skill} is named in the request").format(skill=self.name)
        scored = _("{skill} scores {score} ({words})") if self.weights else _("{skill} scores {score}")
        return scored.format(skill=self.name, score=f"{self.value:g}", words=join_names(list(self.weights)[:6]))


def score(catalog: dict[str, str], request: str) -> list[Score]:
    """Every skill's score, best first. The catalog maps names to descriptions."""
    request = GIVEN_VALUE.sub("", request)
    asked = spellings(request)
    sharers = Counter(term for name, description in catalog.items() for term in terms(name) | terms(description))
    scores = []
    for name, description in catalog.items():
        titled, described, weights = terms(name), terms(description), {}
        for term, word in asked.items():
            if term in titled or term in described:
                is_stressed = term in described and (term in titled or word.startswith("."))
                weight = (1.5 if is_stressed else 1) * (0.5 if term in COMMON else 1)
                weights[word] = weight / max(1, sharers[term] / 2) ** 0.5  # a word that many share says less
        scores.append(Score(name, weights, _is_named(name, request)))
    return sorted(scores, key=lambda entry: (not entry.named, -entry.value))


def _is_named(name: str, request: str) -> bool:
    if name.lower() not in request.lower():
        return False
    spelled = re.escape(name)
    if not re.search(r"[-_:]", name):  # one word is also an ordinary word, so it must be called a skill
        spelled = rf"(?:[/`\"']{spelled}|{spelled} skill|skill {spelled}|use {spelled})"
    return bool(re.search(rf"(?<![\w-]){spelled}(?![\w-])", request, re.I | re.A))


def choose(scores: list[Score]) -> list[Score]:
    """Those that are named, the best that reaches the threshold, and any that comes close or has words of its own."""
    chosen: list[Score] = []
    covered: set[str] = set()
    for entry in scores:
        own = sum(weight for word, weight in entry.weights.items() if word not in covered)
        close = not scores[0].named and entry.value >= RUNNER_UP * scores[0].value
        if entry.named or (entry.value >= THRESHOLD and (close or own >= max(THRESHOLD, scores[0].value / 2))):
            chosen.append(entry)
            covered |= set(entry.weights)
    return chosen


def explain_choice(scores: list[Score]) -> str:
    shown = scores[: max(2, min(4, len(choose(scores)) + 1))]
    return _("{scores}. A skill needs {needed}.").format(scores=_("; ").join(map(str, shown)), needed=f"{THRESHOLD:g}")
