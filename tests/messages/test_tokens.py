"""The rules of the estimate. The benchmark holds it against the real API's counts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.messages.tokens import text_tokens


@pytest.mark.parametrize(
    ("text", "older", "newer"),
    [
        ("", 0, 0),
        ("the tide is low", 4, 6),
        ("parseHTMLPage", 4, 5),
        ("internationalization", 3, 5),
        ("1234567 12", 5, 5),
        ("潮水很低" * 25, 108, 108),
        ("-" * 19, 3, 3),
        ("a\n    b", 4, 5),
        ("приливы", 3, 3),
        ("§→\ud83d", 5, 5),
    ],
    ids=ascii,
)
def test_each_kind_of_piece_has_its_weight(text, older, newer):
    assert text_tokens(text) == (older, newer)


@given(st.text())
def test_any_text_has_an_estimate_that_grows_with_it(text):
    (older, newer), (longer, _) = text_tokens(text), text_tokens(f"{text}\nand some more")
    assert bool(text.strip()) <= older <= newer and older < longer
