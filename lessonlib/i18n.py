"""Every sentence that a learner reads passes through gettext here. What travels in a request never does."""

import gettext
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from lessonlib.manifest_file import stored_manifest

ENGLISH, TRANSLATIONS = "en", ("zh",)
LANGUAGES = (ENGLISH, *TRANSLATIONS)
LANGUAGE_VARIABLE = "LESSONLIB_LANG"
CATALOGS = Path(__file__).with_name("locale")
FULL_WIDTH_ENDS = tuple("。！？：）")
_chosen: ContextVar[str] = ContextVar("language", default="")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _chosen.set(language)
    try:
        yield
    finally:
        _chosen.reset(token)


def language() -> str:
    return _chosen.get() or _language_here(os.environ.get(LANGUAGE_VARIABLE))


@cache
def _language_here(_setting: str | None) -> str:
    """Looked up once, so that a lesson which changes folder keeps its language."""
    return language_for(Path())


def language_for(folder: Path) -> str:
    """The one that the environment names, else that of the working copy or built edition that holds this folder."""
    if named := os.environ.get(LANGUAGE_VARIABLE):
        return named[:2] if named[:2] in LANGUAGES else ENGLISH
    with suppress(OSError):
        for place in (folder.resolve(), *folder.resolve().parents):
            if place.name in TRANSLATIONS and (place.parent / "source").is_dir():
                return place.name
            if manifest := stored_manifest(place):
                return manifest["language"] if manifest.get("language") in LANGUAGES else ENGLISH
    return ENGLISH


@cache
def _catalog(language: str) -> gettext.NullTranslations:
    if language == ENGLISH:
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (CATALOGS / f"{language}.po").open(encoding="utf-8") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


class Marked(str):
    """English, so it may be sent, stored or compared. `_()` can translate it even once its fields are filled in."""

    filled_from: tuple[str, dict[str, object]] | None = None

    def format(self, /, *values: object, **fields: object) -> "Marked":
        filled = Marked(super().format(*values, **fields))
        filled.filled_from = (str(self), fields)
        return filled


def _(message: str) -> str:
    if isinstance(message, Marked) and message.filled_from:
        template, fields = message.filled_from
        translated = {name: _(value) for name, value in fields.items() if isinstance(value, Marked)}
        return _(template).format(**fields | translated)
    return _catalog(language()).gettext(message) if message else ""


def ngettext(one: str, several: str, number: int) -> str:
    return _catalog(language()).ngettext(one, several, number)


def pgettext(sense: str, message: str) -> str:
    """For an English word whose senses another language keeps apart."""
    return _catalog(language()).pgettext(sense, message)


def npgettext(sense: str, one: str, several: str, number: int) -> str:
    return _catalog(language()).npgettext(sense, one, several, number)


def N_(message: str) -> str:
    """Marks a sentence that is translated later, when it is shown."""
    return Marked(message)


def join_sentences(*sentences: str) -> str:
    """Those that are not empty. Full-width punctuation brings its own space."""
    text = ""
    for sentence in filter(None, sentences):
        text += sentence if not text or text.endswith(FULL_WIDTH_ENDS) else f" {sentence}"
    return text


def join_names(names: Iterable[str]) -> str:
    return _(", ").join(names)


def count(number: int, noun: str) -> str:
    forms = {
        "block": ngettext("{n} block", "{n} blocks", number),
        "new block": ngettext("{n} new block", "{n} new blocks", number),
        "call": ngettext("{n} call", "{n} calls", number),
        "character": ngettext("{n} character", "{n} characters", number),
        "false alarm": ngettext("{n} false alarm", "{n} false alarms", number),
        "hit": ngettext("{n} hit", "{n} hits", number),
        "learner": ngettext("{n} learner", "{n} learners", number),
        "line": ngettext("{n} line", "{n} lines", number),
        "miss": ngettext("{n} miss", "{n} misses", number),
        "request": ngettext("{n} request", "{n} requests", number),
        "user's request": npgettext("a user's", "{n} request", "{n} requests", number),
        "skill": ngettext("{n} skill", "{n} skills", number),
        "step": ngettext("{n} step", "{n} steps", number),
        "token": ngettext("{n} token", "{n} tokens", number),
        "tool": ngettext("{n} tool", "{n} tools", number),
    }
    return forms[noun].format(n=f"{number:,}")
