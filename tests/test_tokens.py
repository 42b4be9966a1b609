"""The estimate is counted in bulk. Here it is counted piece by piece, and the two must agree to the token."""

import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib.messages.tokens import WIDE, text_tokens

PIECE = re.compile(
    rf"(?P<word>[A-Z]?[a-z]+|[A-Z]+(?![a-z]))|(?P<number> ?[0-9]+)|(?P<wide>[{WIDE}]+)"
    rf"|(?P<marks>[!-/:-@\[-`{{-~]+)|(?P<gap>\s*\n\s*|\s{{2,}})|(?P<foreign>[^\W0-9A-Za-z_{WIDE}]+)|(?P<symbol>\S)"
)


def piece_tokens(kind, piece):
    size = len(piece)
    match kind:
        case "word":
            return 1 + max(0, size - 2) / 4 if piece.isupper() else 1 + max(0, size - 7) / 6
        case "wide":
            return size * 1.08
        case "number":
            return -(-len(piece.lstrip()) // 3) + piece.startswith(" ")
        case "marks":
            return 1 + max(0, size - 3) / (8 if len(set(piece)) == 1 else 2)
        case "gap":
            return 1 + size // 16 + ("\n" in piece and piece.endswith("  "))
        case "foreign":
            return max(1, size / 2.5)
    return 1 if ord(piece[0]) < 0x2190 else 2


def piece_by_piece(text):
    words = rest = 0.0
    for found in PIECE.finditer(text):
        if found.lastgroup == "word":
            words += piece_tokens("word", found[0])
        else:
            rest += piece_tokens(found.lastgroup, found[0])
    return round(words + rest), round(words * 1.5 + rest)


def texts(characters):
    runs = st.builds(lambda character, times: character * times, characters, st.sampled_from([1, 1, 1, 2, 3, 8, 17]))
    return st.lists(runs, max_size=40).map("".join)


COMMON = st.sampled_from("aaAA07  \n\t\r\x1c\x00\x7f_-=§→😀\ud83d")


@settings(max_examples=300)
@given(texts(COMMON) | texts(COMMON | st.sampled_from("é茶，٣\xa0\x85\u3000")) | texts(st.characters()))
def test_any_text_gets_the_same_estimate(text):
    assert text_tokens(text) == piece_by_piece(text)


def test_so_does_every_paragraph_of_the_lessons():
    sources = sorted((Path(__file__).parent.parent / "notebooks" / "source").rglob("*.py"))
    paragraphs = [part for source in sources for part in source.read_text(encoding="utf-8").split("\n\n")]
    assert len(paragraphs) > 500
    assert [text_tokens(text) for text in paragraphs] == [piece_by_piece(text) for text in paragraphs]
