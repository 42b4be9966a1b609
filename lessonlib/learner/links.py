"""The links in a lesson's text, and how they are fitted to the lessons that a copy holds."""

import posixpath
import re
from itertools import pairwise
from urllib.parse import quote, unquote, urlsplit

from lessonlib.i18n import _

START_PAGE = "00_start_here.ipynb"
LINK = re.compile(
    r"(?P<code>`+)[\s\S]*?(?P=code)"  # first, so that a link which is only quoted is passed over
    r"""|\[(?P<label>[^\[\]]*)\]\( *(?P<inline><[^>]+>|(?:[^()\s]|\([^()]*\))+)(?: +["'][^)]*)? *\)"""
    r"""|\b(?:src|href)=(?P<attribute>"[^"]+"|'[^']+'|[^\s>]+)"""
    r"|^\[[^\]]+\]: *(?P<reference>\S+)",
    re.M,
)
TABLE = re.compile(r"^(?P<head>\|.*\n\|[-|: ]+)(?P<rows>(?:\n\|.*)+)", re.M)
LAST_LINE_IN_BOLD = re.compile(r"^\*\*.*\*\*\S?\Z", re.M)
Titles = dict[str, str]  # of a copy's lessons, in order, by their files' names


def is_lesson(name: str) -> bool:
    return name.endswith(".ipynb") and "/" not in name


def _target(link: re.Match[str]) -> str:
    """The file that a link names, relative to its notebook. Empty for a web address, an anchor or quoted code."""
    written = link["inline"] or link["attribute"] or link["reference"] or ""
    try:
        address = urlsplit(written.strip("<>\"'"))
    except ValueError:
        return ""
    return "" if address.scheme or address.netloc or not address.path else posixpath.normpath(unquote(address.path))


def links(text: str) -> list[str]:
    return list(filter(None, map(_target, LINK.finditer(text))))


def _lessons_in(text: str) -> set[str]:
    return set(filter(is_lesson, links(text)))


def fitted(text: str, lesson: str, titles: Titles, is_last: bool) -> str:
    """One of a lesson's text cells, for a copy that holds these lessons."""
    if lesson == START_PAGE:
        text = TABLE.sub(lambda table: _listing_lessons(table, titles), text)
    if is_last or lesson == START_PAGE:  # its glossary comes after the link to the first lesson
        text = LAST_LINE_IN_BOLD.sub(lambda line: _leading_on(line[0], lesson, titles), text)
    return LINK.sub(lambda link: _unless_dead(link, titles), text)


def _listing_lessons(table: re.Match[str], titles: Titles) -> str:
    """A table whose last row links to a lesson loses the lessons that are absent, and gains those that it lacks."""
    rows = table["rows"].strip().split("\n")
    if not _lessons_in(rows[-1]):
        return table[0]
    present = [row for row in rows if _lessons_in(row) <= titles.keys()]
    # A row with no link is a heading, which stays if a lesson follows it.
    kept = [row for row, below in pairwise([*present, ""]) if _lessons_in(row) or _lessons_in(below)]
    unlisted = [name for name in titles if name not in {START_PAGE, *_lessons_in(table[0])}]
    return "\n".join([table["head"], *kept, *(f"| | [{titles[name]}]({quote(name)}) |" for name in unlisted)])


def _leading_on(line: str, lesson: str, titles: Titles) -> str:
    """A lesson ends on a link in bold. That leads to the next one in this copy, or else back to the start."""
    if not (linked := _lessons_in(line)):
        return line
    following = next((name for name in titles if name > lesson), START_PAGE)
    if following not in titles:
        return ""
    if linked == {following}:
        return line
    words = _("**Back to [the start]({link})**") if following == START_PAGE else _("**Next: [{title}]({link})**")
    return words.format(title=titles[following], link=quote(following))


def _unless_dead(link: re.Match[str], titles: Titles) -> str:
    if link["inline"] and is_lesson(_target(link)) and _target(link) not in titles:
        return _("{lesson} (not in this copy)").format(lesson=link["label"])
    return link[0]
