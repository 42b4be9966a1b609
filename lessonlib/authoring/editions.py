"""A lesson in another language: its one source, with each sentence looked up in a gettext catalog beside it."""

import io
import re
from contextlib import suppress
from pathlib import Path
from string import Formatter

from lessonlib.authoring.blocks import stub_of
from lessonlib.authoring.sentences import Sentence, in_code, in_prose, reworded
from lessonlib.authoring.source import Lesson, read_lesson
from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.i18n import ENGLISH, speaking
from lessonlib.learner.links import title_in
from lessonlib.messages.json_values import shorten

Key = tuple[str, str | None]  # a sentence and its context


def catalog_path(source: Path, language: str) -> Path:
    return source.parent / language / f"{source.stem}.po"


def read_edition(source: Path, language: str) -> Lesson:
    lesson = read_lesson(source)
    if language != ENGLISH:
        Translator(source, language).translate(lesson)
    return lesson


def title_of(source: Path, language: str) -> str:
    """Its first heading. This is quicker than reading the lesson, whose own build reports any mistake."""
    with suppress(UserError):
        if heading := re.search(r"^# (# .*\S)", decode(source.read_bytes(), source), re.M):
            return title_in(_translations(catalog_path(source, language)).get((heading[1], None), heading[1]))
    return source.stem


class Translator:
    """For one lesson. Where its catalog has no current translation, the English stands."""

    def __init__(self, source: Path, language: str) -> None:
        self._language, self._catalog = language, catalog_path(source, language)
        self._known = _translations(self._catalog)
        self.met: dict[Key, Sentence] = {}

    def translate(self, lesson: Lesson) -> None:
        """Cells keep their ids. Sample answers keep their code, which must fare alike in every edition."""
        lesson.language = self._language
        for cell in lesson.cells:
            sentences = in_prose(cell.text) if cell.kind in ("markdown", "hint") else in_code(cell.text)
            cell.text = reworded(cell.text, sentences, self._say)
            if cell.stub:
                with speaking(self._language):
                    cell.stub = stub_of(cell.text)
        lesson.untranslated = self.missing

    @property
    def missing(self) -> list[str]:
        """Sentences that are new or have changed. A lone word is most often a key, and needs no translation."""
        return [text for text, context in self.met if context is None and (text, None) not in self._known]

    @property
    def unused(self) -> list[str]:
        """The English of translations that the lesson no longer has a place for."""
        return [text for text, context in self._known if (text, context) not in self.met]

    def _say(self, sentence: Sentence) -> str:
        key = sentence.text, sentence.context
        self.met[key] = sentence
        said = self._known.get(key, sentence.text)
        if sentence.fields and _field_names(said) != _field_names(sentence.text):
            raise UserError(
                f"{self._catalog}: the translation of “{shorten(sentence.text, 60)}” "
                "must have the same {fields} as the English."
            )
        return said


def _field_names(template: str) -> set[str | None] | None:
    try:
        return {name for _, name, _, _ in Formatter().parse(template)} - {None}
    except ValueError:  # a brace without its partner
        return None


def _translations(catalog: Path) -> dict[Key, str]:
    from babel.messages.pofile import PoFileError, read_po  # slow to import, and English needs none of it

    if not catalog.is_file():
        return {}
    lines = io.StringIO(decode(catalog.read_bytes(), catalog), newline=None)
    try:
        entries = read_po(lines, abort_invalid=True)
    except (PoFileError, ValueError, SyntaxError) as error:
        raise UserError(f"{catalog} cannot be read as a gettext catalog: {error}") from None
    current = (entry for entry in entries if entry.id and entry.string and not entry.fuzzy)
    return {(str(entry.id), entry.context): str(entry.string) for entry in current}
