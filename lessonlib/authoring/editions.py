"""A lesson in another language: its one source, with each sentence looked up in a gettext catalog beside it."""

import io
from pathlib import Path
from string import Formatter

from babel.messages.pofile import PoFileError, read_po

from lessonlib.authoring.blocks import stub_of
from lessonlib.authoring.sentences import Sentence, in_code, in_prose, reworded
from lessonlib.authoring.source import Cell, Lesson, read_lesson
from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.i18n import ENGLISH, speaking
from lessonlib.messages.json_values import shorten


def catalog_path(source: Path, language: str) -> Path:
    return source.parent / language / f"{source.stem}.po"


def sentences_of(cell: Cell) -> list[Sentence]:
    return in_prose(cell.text) if cell.is_prose else in_code(cell.text)


def read_edition(source: Path, language: str) -> Lesson:
    """Cells keep their ids, and sample answers their code. Where there is no translation, the English stands."""
    lesson, catalog = read_lesson(source), catalog_path(source, language)
    if language == ENGLISH:
        return lesson
    lesson.language, known = language, translations(catalog)

    def translate(sentence: Sentence) -> str:
        key = sentence.text, sentence.context
        if key not in known and sentence.context is None:  # a lone word is most often a key, and needs none
            lesson.untranslated.add(sentence.text)
        said = known.get(key, sentence.text)
        if sentence.fields and _field_names(said) != _field_names(sentence.text):
            english = shorten(sentence.text, 60)
            raise UserError(f"{catalog}: the translation of “{english}” must have the same {{fields}} as the English.")
        return said

    for cell in lesson.cells:
        cell.text = reworded(cell.text, sentences_of(cell), translate)
        if cell.stub:
            with speaking(language):
                cell.stub = stub_of(cell.text)
    return lesson


def translations(catalog: Path) -> dict[tuple[str, str | None], str]:
    """The current ones, by their English and its context."""
    if not catalog.is_file():
        return {}
    lines = io.StringIO(decode(catalog.read_bytes(), catalog), newline=None)
    try:
        entries = read_po(lines, abort_invalid=True)
    except (PoFileError, ValueError, SyntaxError) as error:
        raise UserError(f"{catalog} cannot be read as a gettext catalog: {error}") from None
    current = (entry for entry in entries if entry.id and entry.string and not entry.fuzzy)
    return {(str(entry.id), entry.context): str(entry.string) for entry in current}


def _field_names(template: str) -> set[str | None] | None:
    try:
        return {name for _, name, _, _ in Formatter().parse(template)} - {None}
    except ValueError:  # a brace without its partner
        return None
