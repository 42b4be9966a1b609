"""The site's own sentences, in the language that lessonlib is speaking."""

from functools import cache
from pathlib import Path

from lessonlib.i18n import ENGLISH, language


@cache
def translations(language: str) -> dict[str, str]:
    from babel.messages.pofile import read_po

    with Path(__file__).with_name(f"{language}.po").open(encoding="utf-8") as file:
        return {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string}


def _(sentence: str) -> str:
    if language() == ENGLISH:
        return sentence
    if sentence not in translations(language()):
        raise ValueError(f"tools/site/browser/{language()}.po has no entry for “{sentence}”. Add one.")
    return translations(language())[sentence]


def no_mcp() -> str:
    return _("The `mcp` package does not work in the browser, so this lesson needs the workbook to be installed.")
