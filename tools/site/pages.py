"""The readable pages of each edition: a front page, and one for every lesson."""

from functools import partial
from pathlib import Path

import jinja2

from lessonlib.i18n import ENGLISH, LANGUAGES, speaking
from lessonlib.learner.links import links
from lessonlib.learner.materials import GUIDE
from lessonlib.views.markup import page_language
from tools.site.browser.words import _
from tools.site.lessons import Lesson, Output, read_lesson
from tools.site.places import HERE, ROOT, built_lessons, edition_folder, lab_address
from tools.site.prose import GUIDE_PAGE, code_colours, markdown_html, python_html

OWN_NAMES = {"en": "English", "zh": "中文"}
ROUND_TRIP = "03_load_skill_round_trip"

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"_": _, "page_language": page_language}
_templates.filters |= {"markdown": markdown_html, "python": python_html}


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
        "top": top,
        "lab_address": partial(lab_address, language),
        "editions": {OWN_NAMES[other]: top + edition_folder(other) for other in LANGUAGES if other != language},
    }
    round_trip = next(lesson for lesson in lessons if lesson.name == ROUND_TRIP)
    front = _templates.get_template("front.html").render(
        shared,
        name="index",
        start=start,
        first=lessons[1],
        lead=start.cells[0].source.split("\n\n")[1],
        round_trip=round_trip,
        stepper=_first_stepper(round_trip),
        contents=max((cell.source for cell in start.cells), key=lambda text: len(links(text))),
    )
    rules = (ROOT / GUIDE).read_text(encoding="utf-8")
    pages = {
        "index": front,
        GUIDE_PAGE: _templates.get_template("guide.html").render(shared, name=GUIDE_PAGE, text=rules),
    }
    for before, lesson, after in zip([None, *lessons], lessons, [*lessons[1:], None], strict=False):
        template = _templates.get_template("lesson.html")
        pages[lesson.name] = template.render(shared, name=lesson.name, lesson=lesson, before=before, after=after)
    return pages


def _first_stepper(lesson: Lesson) -> Output:
    for output in (output for cell in lesson.cells for output in cell.outputs if output.is_stepper):
        return output
    raise ValueError(f"{lesson.name} shows no stepper, which the front page needs. Run: lessonlib build")
