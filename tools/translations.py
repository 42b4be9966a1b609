"""Bring the gettext catalogs into step with the English.

A new sentence gets an empty entry. A changed one keeps its old translation, marked fuzzy, and is stale until that
mark is removed. A lone word in a lesson's code is translated only if you add it, with its line as the msgctxt.
"""

import io
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

import lessonlib
from lessonlib.authoring.editions import catalog_path, sentences_of
from lessonlib.authoring.source import read_lesson, source_paths
from lessonlib.i18n import CATALOGS
from lessonlib.locations import stock_course

LANGUAGE = "zh"
HEADER = """# Simplified Chinese. Model-made, and not reviewed by a person. See docs/chinese.md.
msgid ""
msgstr ""
"Language: zh_CN\\n"
"Plural-Forms: nplurals=1; plural=0;\\n"
"Content-Type: text/plain; charset=utf-8\\n"

"""


def read(path: Path) -> Catalog:
    return read_po(io.StringIO(path.read_text(encoding="utf-8") if path.exists() else HEADER))


def write(path: Path, catalog: Catalog) -> None:
    """With no dates, line numbers or wrapping, so that a change to one sentence changes one entry."""
    for entry in catalog:
        entry.flags &= {"fuzzy"}
    entries = io.BytesIO()
    write_po(entries, catalog, width=0, no_location=True, omit_header=True, ignore_obsolete=True)
    path.parent.mkdir(exist_ok=True)
    path.write_text(HEADER + entries.getvalue().decode().rstrip() + "\n", encoding="utf-8")


def library_sentences() -> Catalog:
    template = Catalog()
    readers = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    keywords = {**DEFAULT_KEYWORDS, "N_": None}
    for name, line, text, _, context in extract_from_dir(Path(lessonlib.__file__).parent, readers, keywords=keywords):
        template.add(text, locations=[(name, line)], context=context)
    return template


def lesson_sentences(source: Path, old: Catalog) -> Catalog:
    template = Catalog()
    for cell in read_lesson(source).cells:
        for sentence in reversed(sentences_of(cell)):  # the order that the catalogs have
            if sentence.context is None or old.get(sentence.text, sentence.context):
                unnamed = [f"{{{name}}} is {code}" for name, code in sentence.fields if name.isdecimal()]
                template.add(sentence.text, context=sentence.context, auto_comments=unnamed)
    return template


def update(path: Path, template: Catalog) -> None:
    merged, catalog = read(path), Catalog(locale="zh_CN")
    merged.update(template)
    for entry in filter(lambda entry: entry.id, template):  # in the order of the source
        catalog[entry.id] = merged.get(entry.id, entry.context) or entry
    write(path, catalog)
    if waiting := sum(bool(entry.id) and (entry.fuzzy or not any(entry.string or ())) for entry in catalog):
        print(f"{path}: {waiting} to translate")


if __name__ == "__main__":
    update(CATALOGS / f"{LANGUAGE}.po", library_sentences())
    for source in source_paths(stock_course()):
        path = catalog_path(source, LANGUAGE)
        update(path, lesson_sentences(source, read(path)))
