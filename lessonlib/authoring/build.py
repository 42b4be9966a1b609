"""The command `build`: prove each edition of each lesson, and write its notebooks."""

import re
from importlib.metadata import version
from pathlib import Path

from lessonlib.authoring.editions import catalog_path, read_edition
from lessonlib.authoring.handout import make_handout, require_place_for_handout
from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.proving import Proof, prove
from lessonlib.authoring.source import Lesson, pick, source_paths
from lessonlib.authoring.starting import ADOPTED_FROM, is_installed, require_own
from lessonlib.errors import UserError
from lessonlib.execute import in_parallel
from lessonlib.files import decode
from lessonlib.i18n import ENGLISH, LANGUAGES, TRANSLATIONS
from lessonlib.learner.links import START_PAGE
from lessonlib.learner.notebook_files import read_notebook, stamp_of
from lessonlib.learner.safe_changes import put, remove
from lessonlib.locations import STOCK, course_id, is_copy
from lessonlib.messages.json_values import shorten
from lessonlib.terminal import say

PACKED = re.compile(rb'"packed:[A-Za-z0-9+/=]+')  # builds of zlib differ in these bytes. A digest stands beside them


def build(
    course: Path, wanted: str | None, check: bool, solved: Path | None, handout: Path | None, language: str
) -> bool:
    """Build each lesson, or with `check` compare it with its notebooks. Returns whether all is well.

    `language` is that of the solved notebooks, and the one in which the hand-out opens.
    """
    sources = source_paths(course)
    chosen = [pick(sources, wanted)] if wanted else sources
    paths = [path for path in sources if path in chosen or (handout and f"{path.stem}.ipynb" == START_PAGE)]
    if not (check or solved or handout):
        require_own(course)
    if handout:
        require_place_for_handout(handout, course)
    if solved:
        _require_place_for_solutions(solved, course, handout)
    _mention_another_version(course)
    lessons = [editions for path in paths if (editions := _editions(path))]
    is_current, proven, handed = _remove_dropped(course, check), 0, {}
    for proofs in in_parallel(lambda editions: _proofs(course, editions), lessons):
        if isinstance(proofs, str):
            say(proofs)
            continue
        proven += 1
        for proof in proofs:
            lesson = proof.lesson
            name = f"{lesson.language}/{lesson.name}.ipynb".removeprefix(f"{ENGLISH}/")
            is_current &= _write(course, name, notebook(lesson, "learner", proof.unsolved).encode(), check)
            is_current &= not (lesson.untranslated and course_id(course) == STOCK)
            if handout:
                handed[name] = notebook(lesson, "handout", {}).encode()
            if solved and lesson.language in (ENGLISH, language):  # a translation comes later, and replaces the English
                put(solved / f"{lesson.name}.ipynb", notebook(lesson, "solved", proof.solved).encode())
    if handout and proven == len(paths):
        say("\n".join([*make_handout(handout, course, handed, language), f"The hand-out is in {handout}."]))
    elif handout:
        say(f"Nothing was written to {handout}. Fix the faults above, and build again.")
    return proven == len(paths) and (is_current or not check)


def _editions(path: Path) -> list[Lesson]:
    """No edition, if the source has a mistake."""
    languages = [ENGLISH, *(language for language in TRANSLATIONS if catalog_path(path, language).is_file())]
    try:
        editions = [read_edition(path, language) for language in languages]
    except UserError as mistake:
        say(mistake)
        return []
    for lesson in editions:
        for sentence in sorted(lesson.untranslated):
            say(f"Note: the {lesson.language} edition of {lesson.name} has this in English: {shorten(sentence, 100)}")
    return editions


def _proofs(course: Path, editions: list[Lesson]) -> list[Proof] | str:
    """One for each edition, or the faults of the first that has any."""
    proofs = []
    for lesson in editions:
        try:
            proofs.append(prove(lesson, course))
        except UserError as faults:
            remedy = "Mend each fault above. A sample answer that no longer fits may also be deleted."
            if lesson.language != ENGLISH:
                catalog = catalog_path(lesson.path, lesson.language)
                remedy = f"That was in the {lesson.language} edition. Mend {catalog}, or delete it to drop the edition."
            return f"{faults}\nNothing was written for {lesson.name}. {remedy}"
    return proofs


def _write(course: Path, name: str, built: bytes, only_check: bool) -> bool:
    """Returns whether it was up to date. git may have changed its line ends."""
    target = course / "notebooks" / name
    stored = target.read_bytes().replace(b"\r\n", b"\n") if target.is_file() else b""
    is_current = PACKED.sub(b"", stored) == PACKED.sub(b"", built)
    if not is_current and not only_check and not is_installed(course):
        put(target, built)
    otherwise = f"stale. Run: lessonlib build {target.stem}" if only_check else "built"
    say(f"{name}: {'up to date' if is_current else otherwise}")
    return is_current


def _remove_dropped(course: Path, only_check: bool) -> bool:
    """Remove what was built from a source or catalog that is gone. Returns whether there was nothing to remove."""
    dropped = []
    for language in LANGUAGES:
        for path in sorted((course / "notebooks" / language.removeprefix(ENGLISH)).glob("*.ipynb")):
            source = course / "notebooks" / "source" / f"{path.stem}.py"
            has_source = source.is_file() and (language == ENGLISH or catalog_path(source, language).is_file())
            if not has_source and stamp_of(read_notebook(path.read_bytes())).lesson == path.stem:  # not someone's copy
                dropped.append(path)
    for path in dropped:
        say(f"{path}: its source is gone. {'Run: lessonlib build' if only_check else 'Removed.'}")
        if not only_check:
            remove(path)
    return not dropped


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
