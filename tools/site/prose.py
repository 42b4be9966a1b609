"""Markdown and code as HTML, with links between notebooks turned into links between pages."""

import re
from itertools import pairwise
from typing import NamedTuple

import pygments
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from lessonlib.learner.course_files import GUIDE

GUIDE_PAGE = "offline-model"
NOTEBOOK_LINK = re.compile(r'(<a [^>]*?href="[\w-]+)\.ipynb')


def python_html(code: str) -> Markup:
    return Markup(pygments.highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)).rstrip("\n"))


def _fenced(code: str, language: str, _attributes: str) -> str:
    return str(python_html(code)) if language == "python" else ""


_markdown = MarkdownIt("commonmark", {"highlight": _fenced}).enable(["table", "strikethrough"])


def with_page_links(html: str) -> Markup:
    return Markup(NOTEBOOK_LINK.sub(r"\1.html", html).replace(f'href="../{GUIDE}', f'href="{GUIDE_PAGE}.html'))


class Section(NamedTuple):
    id: str
    tag: str
    title: Markup


def _parsed(text: str, place: str) -> list[Token]:
    """Each heading gets an id that starts with `place`."""
    tokens = _markdown.parse(text)
    for number, heading in enumerate(token for token in tokens if token.type == "heading_open"):
        heading.attrSet("id", f"{place}-{number}")
    for table in (token for token in tokens if token.type == "table_open"):
        table.attrSet("tabindex", "0")  # so that keys can scroll a wide one
    return tokens


def markdown_html(text: str, place: str = "section") -> Markup:
    return with_page_links(_markdown.renderer.render(_parsed(text, place), _markdown.options, {}))


def inline_html(text: str) -> Markup:
    return with_page_links(_markdown.renderInline(text))


def sections_of(text: str, place: str = "section") -> list[Section]:
    return [
        Section(str(token.attrs["id"]), token.tag, inline_html(title.content))
        for token, title in pairwise(_parsed(text, place))
        if token.type == "heading_open" and token.tag in ("h2", "h3")
    ]


def code_colours() -> str:
    """For light and dark. Each style is kept to its own scheme, so that neither shows through the other."""
    rules = []
    for scheme, style in (("light", "xcode"), ("dark", "github-dark")):
        colours = "\n".join(HtmlFormatter(style=style).get_token_style_defs("pre"))
        rules.append(f"@media (prefers-color-scheme: {scheme}) {{\n{colours}\n}}")
    return "\n".join(rules)
