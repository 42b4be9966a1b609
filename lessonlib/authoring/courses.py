"""The commands `adopt`, `new` and `build`."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path

from lessonlib.authoring.build import Built, build_lesson
from lessonlib.authoring.editions import Translator, catalog_path
from lessonlib.authoring.handout import make_handout, require_place_for_handout
from lessonlib.authoring.source import pick, read_lesson, source_paths
from lessonlib.execute import cores
from lessonlib.files import write_atomically
from lessonlib.i18n import ENGLISH, TRANSLATIONS, count
from lessonlib.learner.materials import files_under
from lessonlib.learner.record import put
from lessonlib.locations import is_copy, stock_course
from lessonlib.messages.json_values import shorten

ADOPTED_FROM = "lessonlib-version.txt"


def _is_installed(course: Path) -> bool:
    return course.resolve() == stock_course() and course.name == "stock"


def _require_own(course: Path) -> None:
    if _is_installed(course):
        raise ValueError(
            "The installed course is not yours to change. Run lessonlib adopt DIR, then pass --course DIR."
        )


def _is_same(old: str, new: str) -> bool:
    """Builds of zlib differ in the bytes that they pack to, so the digest beside those bytes speaks for them."""
    packed = re.compile(r'"packed:[A-Za-z0-9+/=]+')
    return packed.sub("", old) == packed.sub("", new)


def adopt(folder: Path) -> None:
    """Copy the packaged course, sources and all, for an instructor to change."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ValueError(f"{folder} is not empty. Choose a new folder for the course.")
    for part in ("skills", "notebooks"):
        for name, content in files_under(stock_course() / part, f"{part}/").items():
            put(folder / name, content)
    put(folder / ADOPTED_FROM, f"{version('lessonlib')}\n".encode())


def _mention_another_version(course: Path) -> None:
    path, installed = course / ADOPTED_FROM, version("lessonlib")
    adopted = path.read_text(encoding="utf-8-sig", errors="replace").strip() if path.is_file() else installed
    if adopted != installed:
        print(
            f"This course was adopted from lessonlib {adopted}, and this is {installed}. To see what changed in the"
            f" stock lessons, adopt them into another folder and compare. Then put {installed} in {path}."
        )


def _require_place_for_solutions(solved: Path, course: Path, handout: Path | None) -> None:
    place = solved.resolve()
    for_learners = [course / "notebooks", course / "skills", *filter(is_copy, [place, *place.parents])]
    if handout:
        for_learners.append(handout)
    if any(place.is_relative_to(folder.resolve()) for folder in for_learners):
        raise ValueError(f"{solved} is among the files that learners get. Give --solved a folder of its own.")


def new_lesson(course: Path, name: str) -> Path:
    _require_own(course)
    name = name.removesuffix(".py")
    if not re.fullmatch(r"\w[\w -]*", name):
        raise ValueError(f"{name!r} cannot name a lesson. Use letters, digits, _ and -, as in 17_tides.")
    path = course / "notebooks" / "source" / f"{name.replace(' ', '_')}.py"
    if path.exists():
        raise ValueError(f"{path} exists already. Choose another name.")
    title = re.sub(r"^\d+[_ -]", "", name).replace("_", " ").capitalize()
    template = Path(__file__).with_name("template.txt").read_text(encoding="utf-8")
    put(path, template.replace("TITLE", title).encode())
    return path


def build(
    course: Path, wanted: str | None, check: bool, solved: Path | None, handout: Path | None, language: str
) -> int:
    """Build each edition of each lesson, or with `check` compare it with its notebook. Returns how many had a fault.

    `language` is that of the solved notebooks, and the one in which the hand-out opens.
    """
    paths = [pick(source_paths(course), wanted)] if wanted else source_paths(course)
    if not (check or solved or handout):
        _require_own(course)
    if handout:
        require_place_for_handout(handout, course)
    if solved:
        _require_place_for_solutions(solved, course, handout)
        solved.mkdir(parents=True, exist_ok=True)
    _mention_another_version(course)

    editions = [(path, ENGLISH) for path in paths] + _translated_editions(paths)
    faults, handed = 0, {}
    with ThreadPoolExecutor(cores()) as pool:
        outcomes = pool.map(partial(_attempt, course), editions)
        for (path, edition), (built, stale) in zip(editions, outcomes, strict=True):
            if isinstance(built, ValueError):
                print(built, flush=True)
                faults += 1
                continue
            name = f"{path.stem}.ipynb" if edition == ENGLISH else f"{edition}/{path.stem}.ipynb"
            is_current = _write(course, name, built.learner, check)
            _mention_stale(catalog_path(path, edition), stale)
            if check and (not is_current or (stale and course.resolve() == stock_course())):
                faults += 1
            if solved and edition in (ENGLISH, language):  # a translation comes later, and replaces the English
                write_atomically(solved / f"{path.stem}.ipynb", [built.solved])
            handed[name] = built.handout.encode()
    if handout and len(handed) == len(editions):
        print(*make_handout(handout, course, handed, language), f"The hand-out is in {handout}.", sep="\n")
    elif handout:
        print(f"Nothing was written to {handout}. Fix the faults above, and build again.")
    return faults


def _translated_editions(paths: list[Path]) -> list[tuple[Path, str]]:
    editions = []
    for language, path in product(TRANSLATIONS, paths):
        if (catalog := catalog_path(path, language)).is_file():
            editions.append((path, language))
        elif catalog.parent.is_dir():
            print(f"{path.name} has no translation in {catalog.parent}, so that edition gets it in English.")
    return editions


def _attempt(course: Path, edition: tuple[Path, str]) -> tuple[Built | ValueError, list[str]]:
    """The notebooks or the source's mistake, and the English sentences whose translations are stale."""
    path, language = edition
    try:
        lesson, stale = read_lesson(path), []
        if language != ENGLISH:
            translator = Translator(path, language)
            translator.translate(lesson)
            stale = translator.missing or translator.unused
        return build_lesson(lesson, course), stale
    except ValueError as mistake:
        return mistake, []


def _write(course: Path, name: str, notebook: str, only_check: bool) -> bool:
    """Returns whether it was up to date."""
    target = course / "notebooks" / name
    is_current = target.is_file() and _is_same(target.read_text(encoding="utf-8", errors="replace"), notebook)
    if not is_current and not only_check and not _is_installed(course):
        put(target, notebook.encode())
    otherwise = f"stale. Run: lessonlib build {target.stem}" if only_check else "built"
    print(f"{name}: {'up to date' if is_current else otherwise}", flush=True)
    return is_current


def _mention_stale(catalog: Path, sentences: list[str]) -> None:
    if sentences:
        print(f"{catalog} is stale, so the English stands in {count(len(sentences), 'line')}:")
    for sentence in sentences:
        print(f"  {shorten(sentence, 100)}")
