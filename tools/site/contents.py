"""The start page's table of lessons, as groups. A row that links to no lesson is a group's heading."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lessonlib.learner.links import TABLE, is_lesson, links
from tools.site.lessons import Lesson


class Entry(NamedTuple):
    number: str
    link: str  # Markdown, as is the outcome
    outcome: str
    minutes: str


@dataclass
class Group:
    heading: str
    entries: list[Entry] = field(default_factory=list)


def groups_of(start: Lesson) -> list[Group]:
    tables = [table["rows"] for cell in start.cells for table in TABLE.finditer(cell.source)]
    groups: list[Group] = []
    for row in max(tables, key=lambda rows: len(links(rows))).strip().split("\n"):
        columns = [column.strip() for column in row.split("|")[1:-1]]
        if any(map(is_lesson, links(row))):
            groups[-1].entries.append(Entry(*columns))
        else:
            groups.append(Group(" ".join(columns).strip()))
    return groups
