"""How many tokens a text is, estimated from its words. No tokenizer is downloaded."""

import re
from functools import lru_cache, reduce
from operator import add
from string import ascii_lowercase, ascii_uppercase, digits, punctuation

WIDE = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"  # Chinese, Japanese and Korean
# What stands between the words.
PIECE = re.compile(
    rf"(?P<number> ?[0-9]+)|(?P<wide>[{WIDE}]+)|(?P<marks>[!-/:-@\[-`{{-~]+)|(?P<gap>\s*\n\s*|\s{{2,}})"
    rf"|(?P<foreign>[^\W0-9A-Za-z_{WIDE}]+)|(?P<symbol>[^\sA-Za-z])"
)
NO_SYMBOL = re.compile(rf"[\w\s{WIDE}]")
BLANKS = " \n\t\v\f\r\x1c\x1d\x1e\x1f"
COMMON = (ascii_lowercase + ascii_uppercase + digits + punctuation + BLANKS).encode()
TOKENS_PER_WIDE_CHARACTER = 1.08
NEWER_TOKENIZER = 1.5  # it splits the same words into this many times more tokens


def _table(shapes: dict[str, str]) -> bytes:
    """For bytes.translate: each group of characters becomes its shape, and all others a space."""
    by_code = {ord(character): ord(shape) for group, shape in shapes.items() for character in group}
    return bytes(by_code.get(code, ord(" ")) for code in range(256))


LETTERS = _table({ascii_lowercase: "a", ascii_uppercase: "A"})
DIGITS = _table({digits: "0"})
MARKS = _table({mark: mark for mark in punctuation})
GAPS = _table({BLANKS: "t", " ": "s", "\n": "n"})
GAPS_AND_DIGITS = _table({BLANKS: "t", " ": "s", digits: "0"})


@lru_cache(maxsize=1024)
def _word_tokens(word: str) -> float:
    """Common words are whole tokens; long ones and capitals split."""
    return 1 + max(0, len(word) - 2) / 4 if word.isupper() else 1 + max(0, len(word) - 7) / 6


@lru_cache(maxsize=65536)
def _piece_tokens(kind: str | None, piece: str) -> float:
    size = len(piece)
    match kind:
        case "wide":
            return size * TOKENS_PER_WIDE_CHARACTER
        case "number":  # three digits a token, and the space before them stands alone
            return -(-len(piece.lstrip()) // 3) + piece.startswith(" ")
        case "marks":
            return 1 + max(0, size - 3) / (8 if len(set(piece)) == 1 else 2)
        case "gap":
            return 1 + size // 16 + ("\n" in piece and piece.endswith("  "))  # an indent is a token of its own
        case "foreign":
            return max(1, size / 2.5)
    return 1 if ord(piece[0]) < 0x2190 else 2


@lru_cache(maxsize=4096)
def _marks_tokens(marks: str) -> float:
    return _piece_tokens("marks", marks)


@lru_cache(maxsize=1024)
def _gap_tokens(shape: str) -> float:
    gap = shape.translate(str.maketrans("snt", " \n\t"))
    return 0 if gap in (" ", "\t") else _piece_tokens("gap", gap)


def _tokens_between_words(text: str, data: bytes) -> float:
    rare = data.translate(None, COMMON).decode(errors="surrogatepass")
    if NO_SYMBOL.search(rare):
        return reduce(add, (_piece_tokens(found.lastgroup, found[0]) for found in PIECE.finditer(text)), 0.0)
    # The same pieces, found a kind at a time, which is several times quicker.
    numbers, spaced = data.translate(DIGITS) + b" ", data.translate(GAPS_AND_DIGITS)
    threes = numbers.count(b"000") + numbers.replace(b"000", b"").count(b"0 ")
    spaces = spaced.count(b"s0") - spaced.count(b"ss0") - spaced.count(b"ts0")
    marks = sum(map(_marks_tokens, data.translate(MARKS).decode().split()))
    gaps = sum(map(_gap_tokens, data.translate(GAPS).replace(b" s ", b" ").decode().split()))  # a lone space is free
    return threes + spaces + marks + gaps + sum(_piece_tokens("symbol", symbol) for symbol in rare)


@lru_cache(maxsize=4096)
def text_tokens(text: str) -> tuple[int, int]:
    """The estimate for the older and for the newer tokenizer."""
    data = text.encode(errors="surrogatepass")
    shapes = data.translate(LETTERS).replace(b"aA", b"a A").replace(b"AAa", b"A Aa")  # parseHTMLPage is three words
    words = reduce(add, map(_word_tokens, shapes.decode().split()), 0.0)  # sum() rounds differently from Python 3.12 on
    rest = _tokens_between_words(text, data)
    return round(words + rest), round(words * NEWER_TOKENIZER + rest)
