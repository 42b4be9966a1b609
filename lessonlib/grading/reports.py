"""The marks as a CSV file, a gradebook, feedback pages and a summary."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lessonlib.grading.learners import Learner
from lessonlib.grading.marking import Mark, Marks, out_of, total
from lessonlib.grading.tables import csv_bytes
from lessonlib.i18n import ENGLISH, count, join_sentences, language, speaking
from lessonlib.learner.verdicts import LOOKS
from lessonlib.messages.json_values import shorten
from lessonlib.views.markup import encodable, macros

WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.I)  # no file can have these names


def marks_table(marks: Marks) -> bytes:
    rows: list[list[object]] = [["learner", "lesson", "exercise", "status", "points", "max_points", "note"]]
    for learner, own in marks.items():
        for mark in own:
            note = join_sentences(mark.note, mark.doubt, mark.comment)
            rows.append([learner.label, mark.lesson, mark.exercise, mark.status, mark.points, mark.max_points, note])
    return csv_bytes(rows)


def gradebook(marks: Marks) -> bytes:
    titles = map(_title, next(iter(marks.values())))
    rows: list[list[object]] = [["learner", "id", "name on roster", "total", "out of", "in doubt", *titles, "comments"]]
    for learner, own in marks.items():
        enrolled = learner.enrolled
        ids = (enrolled.ids if enrolled else ()) or learner.ids
        who = [learner.label, next(iter(ids), ""), enrolled.name if enrolled else ""]
        doubts = join_sentences(*dict.fromkeys(mark.doubt for mark in own))
        comments = "\n".join(f"{mark.exercise}: {mark.comment}" for mark in own if mark.comment)
        rows.append([*who, total(own), out_of(marks), doubts, *(mark.points for mark in own), comments])
    return csv_bytes(rows)


def page_names(learners: list[Learner]) -> dict[Learner, str]:
    names, taken = {}, set()
    for learner in learners:
        name = re.sub(r"[^\w-]+", "_", " ".join([learner.person.name[:40], *learner.ids[:1]]))[:70].strip("_-")
        while not name or name.casefold() in taken or WINDOWS_DEVICES.fullmatch(name):
            name += "_"
        taken.add(name.casefold())
        names[learner] = f"{name}.html"
    return names


def feedback_page(learner: Learner, marks: list[Mark]) -> bytes:
    with speaking(next((mark.language for mark in marks if mark.language != ENGLISH), language())):
        return encodable(str(macros("feedback").page(learner.label, marks, LOOKS))).encode()


def summary(marks: Marks) -> Iterator[str]:
    yield f"{count(len(marks), 'learner')}. Exercises, hardest first:"
    handed_in = [[mark for mark in column if mark.is_marked] for column in zip(*marks.values(), strict=True)]
    for group in sorted(filter(None, handed_in), key=lambda group: _passes(group) / len(group)):
        yield f"  {_passes(group)} of {len(group)} earned all points  {_title(group[0])}"
    doubts = defaultdict(list)
    for learner, own in marks.items():
        if unmarked := [mark.exercise for mark in own if mark.status == "not marked" and learner.files]:
            yield f"{learner.label} has no mark by hand for {', '.join(unmarked)}, which counts as 0."
        for mark in (mark for mark in own if mark.doubt):
            doubts[learner.label, mark.lesson, join_sentences(mark.doubt, mark.note)].append(mark.exercise)
    if doubts:
        yield "In doubt. Look at these yourself, and settle them with --overrides:"
    for (label, lesson, note), exercises in doubts.items():
        yield f"  {label}, {lesson} {', '.join(exercises)}: {shorten(note, 400)}"


def _title(mark: Mark) -> str:
    return " / ".join(filter(None, [mark.lesson, mark.exercise]))


def _passes(marks: list[Mark]) -> int:
    return sum(mark.status == "passed" or mark.points >= mark.max_points > 0 for mark in marks)
