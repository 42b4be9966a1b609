"""How many tokens a text is, estimated from its words. No tokenizer is downloaded."""

import re
from functools import lru_cache
from math import fsum

from lessonlib.messages.json_values import digest

WIDE = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"  # Chinese, Japanese and Korean
KINDS = {
    "word": r"[a-z]+|[A-Z][a-z]+|[A-Z]+(?![a-z])",  # parseHTMLPage is three
    "marks": r"[!-/:-@\[-`{-~]+",
    "number": r"[0-9]{1,3}| [0-9]{1,3}",
    "gap": r"\s{2,}|\n",  # a lone space is free
    "wide": f"[{WIDE}]+",
    "foreign": rf"[^\W0-9A-Za-z_{WIDE}]+",
    "symbol": r"\S",
}
PIECE = re.compile("|".join(KINDS.values()))
KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
TOKENS_PER_WIDE_CHARACTER = 1.08
NEWER_TOKENIZER = 1.5  # it splits the same words into this many times more tokens
MOST_REMEMBERED = 20_000
# Each request brings the same texts again. They are known by their digests, so that a server keeps none alive.
_estimates: dict[str, tuple[int, int]] = {}


@lru_cache(maxsize=65536)
def _piece_tokens(piece: str) -> float:
    size = len(piece)
    match next(KIND.finditer(piece)).lastgroup:
        case "word":  # common words are whole tokens; long ones and capitals split
            return 1 + max(0, size - 2) / 4 if piece.isupper() else 1 + max(0, size - 7) / 6
        case "number":  # the space before it stands alone
            return 1 + piece.startswith(" ")
        case "wide":
            return size * TOKENS_PER_WIDE_CHARACTER
        case "marks":
            return 1 + max(0, size - 3) / (8 if len(set(piece)) == 1 else 2)
        case "gap":
            return 1 + size // 16 + ("\n" in piece and piece.endswith("  "))  # an indent is a token of its own
        case "foreign":
            return max(1, size / 2.5)
    return 1 if ord(piece[0]) < 0x2190 else 2


def text_tokens(text: str) -> tuple[int, int]:
    """The estimate for the older and for the newer tokenizer."""
    if len(_estimates) > MOST_REMEMBERED:
        _estimates.clear()
    key = digest(text)
    return _estimates.get(key) or _estimates.setdefault(key, _estimate(text))


def _estimate(text: str) -> tuple[int, int]:
    pieces = PIECE.findall(text)
    words = filter(str.isascii, filter(str.isalpha, pieces))
    total, in_words = fsum(map(_piece_tokens, pieces)), fsum(map(_piece_tokens, words))
    return round(total), round(total + in_words * (NEWER_TOKENIZER - 1))
