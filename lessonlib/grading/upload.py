"""The totals in a file that Canvas's gradebook import or Moodle's grading worksheet takes as it is."""

import re
from collections.abc import Iterator, Sequence

from lessonlib.errors import UserError
from lessonlib.grading.learners import Learner
from lessonlib.grading.marking import Mark, Marks, out_of, total
from lessonlib.grading.roster import ROLES, Roster
from lessonlib.grading.tables import csv_bytes, letters


class Upload:
    def __init__(self, roster: Roster, column: str) -> None:
        if not roster.headings:
            raise UserError("--upload needs a --roster with headings, such as your platform's export.")
        self._roster = roster
        self._kept = [n for n, each in enumerate(roster.headings) if _is_needed(each)]
        numbered = re.compile(rf"{re.escape(column)}( \(\d+\))?", re.I)  # Canvas adds the assignment's id
        fitting = [heading for heading in roster.headings if numbered.fullmatch(heading.strip())] or [column]
        self._column = fitting[0]
        if len(fitting) > 1:
            raise UserError(f"--column fits {' and '.join(fitting)}. Give one of them in full.")
        if _is_needed(self._column):
            raise UserError(f"The column {self._column} says who a learner is. Give --column an assignment's name.")
        if roster.platform == "Moodle" and letters(self._column) != "grade":
            raise UserError("Moodle reads marks only from the column Grade. Give --column Grade.")

    def content(self, marks: Marks) -> bytes:
        rows: list[tuple[Sequence[str], object]] = [(self._roster.headings, self._column)]
        if self._roster.points_row:
            rows.append((self._roster.points_row, self._worth() or out_of(marks)))
        totals = {each.enrolled: "" if _why_blank(each, own) else total(own) for each, own in marks.items()}
        rows += [(each.row, totals[each]) for each in self._roster.people if each in totals]
        return csv_bytes([*(row[n] for n in self._kept), last] for row, last in rows)

    def remarks(self, marks: Marks) -> Iterator[str]:
        if self._column not in self._roster.headings:
            yield f"The roster has no column {self._column}, so the upload adds it."
        if re.fullmatch(r"\d+(\.\d+)?", worth := self._worth()) and abs(float(worth) - out_of(marks)) > 0.001:
            yield f"The marks are out of {out_of(marks):g}, but the assignment is worth {worth}. They are not scaled."
        for learner, own in marks.items():
            if not learner.enrolled:
                yield f"Left out of the upload: {learner.label}, who is not on the roster."
            elif why := _why_blank(learner, own):
                yield f"Left blank in the upload: {learner.label}, {why}."

    def _worth(self) -> str:
        """As the platform's export says."""
        is_moodle = self._roster.platform == "Moodle"
        row = self._roster.people[0].row if is_moodle else self._roster.points_row
        cells = dict(zip(map(str.casefold, self._roster.headings), row, strict=False))
        return cells.get("maximum grade" if is_moodle else self._column.casefold(), "")


def _is_needed(heading: str) -> bool:
    return letters(heading) in (*ROLES, "section", "rootaccount", "lastmodifiedgrade")


def _why_blank(learner: Learner, marks: list[Mark]) -> str:
    if any(mark.doubt for mark in marks):
        return "whose mark is in doubt"
    if any(mark.is_marked for mark in marks):
        return ""
    return "who handed in only other lessons" if learner.files else "who handed in nothing"
