"""The readable pages of each edition: a front page, and one for every lesson."""

from functools import partial
from pathlib import Path

import jinja2

from lessonlib.i18n import ENGLISH, LANGUAGES, speaking
from lessonlib.learner.course_files import GUIDE
from lessonlib.views.markup import page_language
from tools.site.browser.words import _
from tools.site.contents import groups_of
from tools.site.demo import record_demo
from tools.site.elsewhere import with_directions
from tools.site.lessons import read_lesson
from tools.site.places import HERE, ROOT, built_lessons, edition_folder, lab_address
from tools.site.prose import GUIDE_PAGE, code_colours, inline_html, markdown_html, python_html, sections_of

OWN_NAMES = {"en": "English", "zh": "中文"}

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"_": _, "page_language": page_language}
_templates.filters |= {"markdown": markdown_html, "inline": inline_html, "python": python_html}
_templates.filters |= {"with_directions": with_directions}


def write_pages(site: Path) -> None:
    for language in LANGUAGES:
        folder = site / edition_folder(language)
        folder.mkdir(parents=True, exist_ok=True)
        with speaking(language):
            for name, html in _edition(language).items():
                (folder / f"{name}.html").write_text(html, encoding="utf-8")
    style = (HERE / "templates" / "site.css").read_text(encoding="utf-8")
    (site / "site.css").write_text(style + code_colours(), encoding="utf-8")


def _edition(language: str) -> dict[str, str]:
    lessons = [read_lesson(path) for path in built_lessons(language)]
    start, top = lessons[0], "" if language == ENGLISH else "../"
    shared = {
        "book": start.title,
        "start": start,
        "top": top,
        "lab_address": partial(lab_address, language),
        "editions": {OWN_NAMES[other]: top + edition_folder(other) for other in LANGUAGES if other != language},
    }

    def render(template: str, name: str, **values: object) -> dict[str, str]:
        return {name: _templates.get_template(template).render(shared, name=name, **values)}

    front = {"first": lessons[1], "count": len(lessons) - 1, "groups": groups_of(start)}
    pages = render("front.html", "index", demo=record_demo(), **front)
    opening, mark, rest = (ROOT / GUIDE).read_text(encoding="utf-8").partition("\n## ")
    pages |= render("guide.html", GUIDE_PAGE, opening=opening, rest=mark + rest, sections=sections_of(mark + rest))
    for before, lesson, after in zip([None, *lessons], lessons, [*lessons[1:], None], strict=False):
        sections = [each for cell in lesson.cells if cell.kind == "text" for each in sections_of(cell.source, cell.id)]
        pages |= render("lesson.html", lesson.name, lesson=lesson, sections=sections, before=before, after=after)
    return pages


def lab_bar(language: str) -> str:
    """What JupyterLite's page gains."""
    with speaking(language):
        return _templates.get_template("lab_bar.html").render(folder=edition_folder(language))
