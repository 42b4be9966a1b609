"""The worked solution, one deliberate step away. It is read from the source, and no notebook holds it."""

from lessonlib.authoring.blocks import is_marker
from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.source import pick, source_paths
from lessonlib.errors import UserError
from lessonlib.i18n import _, join_names, language
from lessonlib.learner.manifest import course_of, read_manifest
from lessonlib.locations import home, is_copy
from lessonlib.terminal import say


def solution(lesson: str | int, exercise: str) -> None:
    """Print one way to solve an exercise, as in solution("03", "loader")."""
    if is_copy(home()) and read_manifest(home()).handout:
        say(_("This copy was handed out without solutions. Ask your instructor."))
        return
    source = read_edition(pick(source_paths(course_of(home())), lesson), language())
    exercises = {each.name: each for each in source.exercises}
    if exercise not in exercises:
        words = _("Lesson {lesson} has no exercise {exercise!r}. It has: {names}.")
        raise UserError(words.format(lesson=lesson, exercise=exercise, names=join_names(exercises) or _("none")))
    for cell in exercises[exercise].answers:
        say("\n".join(row for row in cell.visible.split("\n") if not is_marker(row)))
