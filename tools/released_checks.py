"""At a release, note the stock checks' fingerprints, so that its notebooks are still known once a check changes."""

import tomllib
from collections.abc import Iterator

from lessonlib.authoring.editions import Translator
from lessonlib.authoring.source import read_lesson, source_paths
from lessonlib.grading.origin import RELEASED
from lessonlib.grading.statements import statements
from lessonlib.i18n import ENGLISH, LANGUAGES
from lessonlib.locations import stock_course


def stock_checks() -> Iterator[tuple[str, str]]:
    """The fingerprint and the name of each check, in every edition."""
    for path in source_paths(stock_course()):
        for language in LANGUAGES:
            lesson = read_lesson(path)
            if language != ENGLISH:
                Translator(path, language).translate(lesson)
            for exercise in lesson.exercises:
                for statement in statements(exercise.check.visible):
                    yield statement.fingerprint, f"{path.stem[:2]}/{exercise.name}"


def main() -> None:
    known = RELEASED.read_text(encoding="utf-8")
    lines = [f"{fingerprint} {name}" for fingerprint, name in dict(stock_checks()).items() if fingerprint not in known]
    version = tomllib.loads((stock_course() / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    if lines:
        RELEASED.write_text("\n".join([f"{known}Release {version}", *lines, ""]), encoding="utf-8")
    print(f"{len(lines)} added to {RELEASED.name}.")


if __name__ == "__main__":
    main()
