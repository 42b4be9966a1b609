"""A lesson in another language: its one source, with each sentence looked up in a gettext catalog beside it."""

from pathlib import Path
from string import Formatter

from babel.messages.pofile import PoFileError, read_po

from lessonlib.course.sentences import Sentence, reworded
from lessonlib.wire.plain import shorten

Key = tuple[str, str | None]  # a sentence, and for a lone word its line


def catalog_path(source: Path, language: str) -> Path:
    return source.parent / language / f"{source.stem}.po"


class Translator:
    """Where the catalog has no current translation, the English stands."""

    def __init__(self, catalog: Path) -> None:
        self._catalog = catalog
        self._known = _translations(catalog)
        self.met: dict[Key, Sentence] = {}

    def reword(self, text: str, sentences: list[Sentence]) -> str:
        self.met |= {(sentence.text, sentence.line): sentence for sentence in sentences}
        return reworded(text, sentences, self._say)

    @property
    def missing(self) -> list[str]:
        """Sentences that are new or have changed. A lone word is most often a key, and needs no translation."""
        return [text for text, line in self.met if line is None and (text, line) not in self._known]

    @property
    def unused(self) -> list[str]:
        """The English of translations that the lesson no longer has a place for."""
        return [text for text, line in self._known if (text, line) not in self.met]

    def _say(self, sentence: Sentence) -> str:
        said = self._known.get((sentence.text, sentence.line), sentence.text)
        if sentence.fields and _field_names(said) != _field_names(sentence.text):
            raise ValueError(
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
    if not catalog.is_file():
        return {}
    try:
        with catalog.open(encoding="utf-8-sig") as file:
            entries = read_po(file, abort_invalid=True)
    except (PoFileError, ValueError, SyntaxError) as error:
        raise ValueError(f"{catalog} cannot be read as a gettext catalog in UTF-8: {error}") from None
    current = (entry for entry in entries if entry.id and entry.string and not entry.fuzzy)
    return {(str(entry.id), entry.context): str(entry.string) for entry in current}
