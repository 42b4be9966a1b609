"""The commands `adopt`, `new` and `build`."""

import re
import secrets
from importlib.metadata import version
from pathlib import Path

from lessonlib.authoring.build import Built, build_lesson
from lessonlib.authoring.editions import catalog_path, read_edition, title_of
from lessonlib.authoring.handout import make_handout, require_place_for_handout
from lessonlib.authoring.source import Lesson, pick, source_paths
from lessonlib.authoring.wheel import installer
from lessonlib.errors import UserError
from lessonlib.execute import in_parallel
from lessonlib.files import decode
from lessonlib.i18n import ENGLISH, LANGUAGES, TRANSLATIONS, count
from lessonlib.learner.cells import lesson_of, parse
from lessonlib.learner.links import START_PAGE, Titles
from lessonlib.learner.materials import GUIDE, files_under
from lessonlib.learner.record import Files, put
from lessonlib.locations import COURSE_ID_FILE, STOCK, course_id, is_copy, stock_course
from lessonlib.messages.json_values import shorten
from lessonlib.terminal import say

ADOPTED_FROM = "lessonlib-version.txt"
STARTER = Path(__file__).with_name("starter")
REPOSITORY = {
    ".gitignore": "gitignore.txt",
    ".github/workflows/check.yml": "workflow.txt",
    "conftest.py": "conftest.txt",
    "pytest.ini": "pytest.txt",
}
PACKED = re.compile(rb'"packed:[A-Za-z0-9+/=]+')  # builds of zlib differ in these bytes. A digest stands beside them


def adopt(folder: Path) -> None:
    """Copy the packaged course, sources and all, as a repository for an instructor to change."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty. Choose a new folder for the course.")
    stock, id = stock_course(), secrets.token_hex(6)
    if not (stock / "notebooks" / "source").is_dir():
        raise UserError("This lessonlib came with a course, and has no stock lessons. Install the workbook's own.")
    files = files_under(stock / "skills", "skills/") | {GUIDE: (stock / GUIDE).read_bytes()}
    for name, content in files_under(stock / "notebooks", "notebooks/").items():
        files[name] = content.replace(f'"course": "{STOCK}"'.encode(), f'"course": "{id}"'.encode())
    files |= {name: (STARTER / starter).read_bytes() for name, starter in REPOSITORY.items()}
    files |= {COURSE_ID_FILE: f"{id}\n".encode(), ADOPTED_FROM: f"{version('lessonlib')}\n".encode()}
    for name, content in (files | installer("nbval>=0.11,<0.12", "pytest>=9.2,<10")).items():
        put(folder / name, content)


def new_lesson(course: Path, name: str) -> Path:
    _require_own(course)
    name = name.removesuffix(".py")
    if not re.fullmatch(r"\w[\w -]*", name):
        raise UserError(f"{name!r} cannot name a lesson. Use letters, digits, _ and -, as in 20_tides.")
    path = course / "notebooks" / "source" / f"{name.replace(' ', '_')}.py"
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name.")
    title = re.sub(r"^\d+[_ -]", "", name).replace("_", " ").capitalize()
    put(path, (STARTER / "lesson.txt").read_bytes().replace(b"TITLE", title.encode()))
    return path


def build(
    course: Path, wanted: str | None, check: bool, solved: Path | None, handout: Path | None, language: str
) -> int:
    """Build each lesson, or with `check` compare it with its notebooks. Returns how many had a fault.

    `language` is that of the solved notebooks, and the one in which the hand-out opens.
    """
    sources = source_paths(course)
    chosen = [pick(sources, wanted)] if wanted else sources
    paths = [path for path in sources if path in chosen or (handout and f"{path.stem}.ipynb" == START_PAGE)]
    if not (check or solved or handout):
        _require_own(course)
    if handout:
        require_place_for_handout(handout, course)
    if solved:
        _require_place_for_solutions(solved, course, handout)
    _mention_another_version(course)
    lessons = [editions for path in paths if (editions := _editions(path))]
    faults = len(paths) - len(lessons) + _remove_dropped(course, check)
    titles = {each: _titles(course, each) for each in LANGUAGES}
    is_whole, handed = len(lessons) == len(paths), Files()
    for editions, outcome in zip(lessons, in_parallel(lambda each: _build(course, each, titles), lessons), strict=True):
        if isinstance(outcome, str):
            say(outcome)
            remedy = "Mend each fault above. A sample answer that no longer fits may also be deleted."
            say(f"Nothing was written for {editions[0].name}. {remedy}")
            faults, is_whole = faults + 1, False
            continue
        for lesson, built in zip(editions, outcome, strict=True):
            name = f"{lesson.language}/{lesson.name}.ipynb".removeprefix(f"{ENGLISH}/")
            is_current = _write(course, name, built.learner.encode(), check)
            faults += check and (not is_current or bool(lesson.untranslated and course_id(course) == STOCK))
            handed[name] = built.handout.encode()
            if solved and lesson.language in (ENGLISH, language):  # a translation comes later, and replaces the English
                put(solved / f"{lesson.name}.ipynb", built.solved.encode())
    if handout and is_whole:
        say("\n".join([*make_handout(handout, course, handed, language), f"The hand-out is in {handout}."]))
    elif handout:
        say(f"Nothing was written to {handout}. Fix the faults above, and build again.")
    return faults


def _titles(course: Path, language: str) -> Titles:
    """With the notebooks that an instructor has put there without a source."""
    plain = [path for path in (course / "notebooks").glob("*.ipynb") if not lesson_of(parse(path.read_bytes()) or {})]
    built = {f"{path.stem}.ipynb": title_of(path, language) for path in source_paths(course)}
    return dict(sorted(({path.name: path.stem for path in plain} | built).items()))


def _editions(path: Path) -> list[Lesson]:
    """None, if the source has a mistake."""
    languages = [ENGLISH, *(language for language in TRANSLATIONS if catalog_path(path, language).is_file())]
    try:
        editions = [read_edition(path, language) for language in languages]
    except UserError as mistake:
        say(mistake)
        return []
    for lesson in (lesson for lesson in editions if lesson.untranslated):
        lines = count(len(lesson.untranslated), "line")
        say(f"Note: the {lesson.language} edition of {lesson.name} is in English in {lines} that its catalog lacks:")
        say("\n".join(f"  {shorten(sentence, 100)}" for sentence in lesson.untranslated))
    return editions


def _build(course: Path, editions: list[Lesson], titles: dict[str, Titles]) -> list[Built] | str:
    """Every edition, or the faults of the first that has any."""
    built: list[Built] = []
    try:
        for lesson in editions:
            built.append(build_lesson(lesson, course, titles[lesson.language]))
    except UserError as faults:
        if not built:
            return str(faults)
        catalog = catalog_path(lesson.path, lesson.language)
        return (
            f"{faults}\nThat was in the {lesson.language} edition. Mend {catalog}, or delete it to drop that edition."
        )
    return built


def _write(course: Path, name: str, notebook: bytes, only_check: bool) -> bool:
    """Returns whether it was up to date. git may have changed its line ends."""
    target = course / "notebooks" / name
    stored = target.read_bytes().replace(b"\r\n", b"\n") if target.is_file() else b""
    is_current = PACKED.sub(b"", stored) == PACKED.sub(b"", notebook)
    if not is_current and not only_check and not _is_installed(course):
        put(target, notebook)
    otherwise = f"stale. Run: lessonlib build {target.stem}" if only_check else "built"
    say(f"{name}: {'up to date' if is_current else otherwise}")
    return is_current


def _remove_dropped(course: Path, only_check: bool) -> int:
    """Remove what was built from a source or catalog that is gone. Returns how many such notebooks are left."""
    left = 0
    for language in LANGUAGES:
        for path in sorted((course / "notebooks" / language.removeprefix(ENGLISH)).glob("*.ipynb")):
            source = course / "notebooks" / "source" / f"{path.stem}.py"
            has_source = source.is_file() and (language == ENGLISH or catalog_path(source, language).is_file())
            if not has_source and lesson_of(parse(path.read_bytes()) or {}) == path.stem:  # a copy is someone's work
                say(f"{path}: its source is gone. {'Run: lessonlib build' if only_check else 'Removed.'}")
                left += only_check
                if not only_check:
                    path.unlink()
                    if not any(path.parent.iterdir()):
                        path.parent.rmdir()
    return left


def _is_installed(course: Path) -> bool:
    return course.resolve() == stock_course() and course.name == "stock"


def _require_own(course: Path) -> None:
    if _is_installed(course):
        raise UserError("The installed course is not yours to change. Run lessonlib adopt DIR, and work in DIR.")


def _require_place_for_solutions(solved: Path, course: Path, handout: Path | None) -> None:
    place = solved.resolve()
    for_learners = [course / "notebooks", course / "skills", *filter(is_copy, [place, *place.parents]), handout]
    if any(place.is_relative_to(folder.resolve()) for folder in for_learners if folder):
        raise UserError(f"{solved} is among the files that learners get. Give --solved a folder of its own.")


def _mention_another_version(course: Path) -> None:
    path, installed = course / ADOPTED_FROM, version("lessonlib")
    if path.is_file() and (adopted := decode(path.read_bytes(), path).strip()) != installed:
        say(
            f"This course was adopted from lessonlib {adopted}, and this is {installed}. Adopt into another folder,"
            f" compare the lessons, and take its wheels/, requirements.txt and {ADOPTED_FROM}."
        )
