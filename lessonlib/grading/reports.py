"""The marks as a CSV file, a gradebook, feedback pages and a summary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from lessonlib.grading.learners import Learner
from lessonlib.grading.marking import Mark, total
from lessonlib.grading.tables import csv_bytes
from lessonlib.i18n import ENGLISH, count, join_sentences, language, speaking
from lessonlib.messages.json_values import shorten
from lessonlib.views.markup import encodable, macros

Marks = dict[Learner, list[Mark]]  # everyone has the same exercises, in the same order


def out_of(marks: list[Mark]) -> float:
    return sum(mark.max_points for mark in marks)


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
        who = [learner.label, "".join(ids[:1]), enrolled.name if enrolled else ""]
        doubts = join_sentences(*dict.fromkeys(mark.doubt for mark in own))
        comments = "\n".join(f"{mark.exercise}: {mark.comment}" for mark in own if mark.comment)
        rows.append([*who, total(own), out_of(own), doubts, *(mark.points for mark in own), comments])
    return csv_bytes(rows)


def page_names(learners: list[Learner]) -> dict[Learner, str]:
    names: dict[Learner, str] = {}
    for learner in learners:
        name = re.sub(r"[^\w-]+", "_", " ".join([learner.person.name[:40], *learner.ids[:1]]))[:70].strip("_-")
        taken = {each.casefold() for each in names.values()}
        while f"{name}.html".casefold() in taken or re.fullmatch(r"(?i)|con|prn|aux|nul|com\d|lpt\d", name):  # Windows
            name += "_"
        names[learner] = f"{name}.html"
    return names


def feedback_page(learner: Learner, marks: list[Mark]) -> bytes:
    with speaking(next((mark.language for mark in marks if mark.language != ENGLISH), language())):
        return encodable(str(macros("feedback").page(learner.label, marks))).encode()


def summary(marks: Marks) -> Iterator[str]:
    columns = list(zip(*marks.values(), strict=True))
    handed_in = [[mark for mark in column if mark.status not in ("missing", "not marked")] for column in columns]
    yield f"{count(len(marks), 'learner')}. Exercises, hardest first:"
    for group in sorted(filter(None, handed_in), key=lambda group: _passes(group) / len(group)):
        common = Counter(mark.note for mark in group if mark.status == "failed").most_common(1)
        remark = f"  Most common message ({common[0][1]}): {shorten(common[0][0], 100)}" if common else ""
        yield f"  {_passes(group)} of {len(group)} earned all points  {_title(group[0])}{remark}"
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
