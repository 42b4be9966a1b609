"""The class list, as a platform exports it or a person types it."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.grading.layouts import Person
from lessonlib.grading.tables import letters, read_table, read_text

HEADINGS = {
    "name": "name fullname student studentname learner 姓名",
    "first": "firstname givenname first vorname prenom 名",
    "last": "lastname surname familyname last nachname nom 姓",
    "id": "id studentid userid idnumber studentnumber identifier sisuserid orgdefinedid integrationid 学号 "
    "username user login loginid sisloginid netid email emailaddress 用户名 邮箱",
}
ROLES = {heading: role for role, headings in HEADINGS.items() for heading in headings.split()}
LIKE_USERNAMES = ("student", "user", "learner", "login")
CANVAS_OWN_ROWS = ("Points Possible", "Student, Test", "Test Student")
ID_DRESSING = re.compile(r"^(?:#|Participant |jupyter-)|(?<=\d)\.0$")  # from Brightspace, Moodle, hubs and spreadsheets


@dataclass(frozen=True)
class Enrolled:
    name: str
    ids: tuple[str, ...]
    line: int
    row: tuple[str, ...] = ()


@cache
def spellings(name: str) -> set[str]:
    """Ann Lee is also "Lee, Ann", and to Canvas leeann."""
    words = [letters(word) for word in re.split(r"[\s,]+", name.removeprefix("jupyter-"))]
    return {"".join(words[n:] + words[:n]) for n in range(len(words))} - {""}


def has_id(ids: tuple[str, ...], wanted: str) -> bool:
    return any(wanted.casefold().removeprefix("jupyter-") in (id.casefold(), id.casefold().split("@")[0]) for id in ids)


@dataclass(frozen=True)
class Roster:
    people: list[Enrolled] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    platform: str = ""  # whose export it is. Each person's first id is then that platform's
    points_row: tuple[str, ...] = ()  # Canvas's, under the headings
    incomplete: set[Enrolled] = field(default_factory=set)  # these are people only if a submission fits them
    test_students: set[str] = field(default_factory=set)  # the ids under which Canvas lets an instructor try it

    def fitting(self, person: Person, layout: str = "") -> list[Enrolled]:
        if layout and layout == self.platform and person.id:
            return [each for each in self.people if each.ids[:1] == (person.id,)]
        name, spelt = person.name or person.id, spellings(person.name) | spellings(person.id)
        by_name = [each for each in self.people if spellings(each.name) & spelt or has_id(each.ids, name)]
        by_id = [each for each in self.people if has_id(each.ids, person.id or name)]
        if person.id.isdecimal():  # a platform's number may by chance be someone else's student number
            by_id = [each for each in by_id if each in by_name or not each.name]
        return by_id or by_name

    def match(self, people: list[Person], layout: str = "") -> dict[Person, Enrolled]:
        matched: dict[Enrolled, Person] = {}
        for person in people:
            who, found = f"{person.name} {person.id}".strip(), self.fitting(person, layout)
            if len(found) > 1:
                lines = " and ".join(str(each.line) for each in found)
                fix = f"Give {person.id or person.name} as an id to one of them only."
                raise UserError(f"{who} may be the person on line {lines} of the roster. {fix}")
            if found and (other := matched.setdefault(found[0], person)) != person:
                raise UserError(
                    f"{who} and {other.name} {other.id} both fit line {found[0].line} of the roster. "
                    "If they are two people, give each a line with their id. If one, put their files in one folder."
                )
        return {person: enrolled for enrolled, person in matched.items()}


def read_roster(path: Path) -> Roster:
    text = read_text(path)
    headings, rows = read_table(text, f"The roster {path}", _known_headings)
    people = [_enrolled(headings, row, line) for line, row in rows.items()] if headings else _listed(text, path)
    points_row = next((each.row for each in people if each.name == "Points Possible"), ())
    tests = {each.ids[0] for each in people if each.ids and each.name in CANVAS_OWN_ROWS}
    if not (people := [each for each in people if (each.name or each.ids) and each.name not in CANVAS_OWN_ROWS]):
        raise UserError(f"The roster {path} names nobody. Give each learner a line.")
    keys, platform = set(map(letters, headings)), ""
    if "id" in keys and (points_row or "sisloginid" in keys):
        platform = "Canvas"
    elif "identifier" in keys and re.search(r"Participant\s\d", text):
        platform = "Moodle"
    return Roster(people, headings, platform, points_row, _incomplete(people) if headings else set(), tests)


def _incomplete(people: list[Enrolled]) -> set[Enrolled]:
    """The rows, such as "Total", that lack a name or an id where at least half have one."""
    nameless, idless = {each for each in people if not each.name}, {each for each in people if not each.ids}
    return set().union(*(lacking for lacking in (nameless, idless) if len(lacking) <= len(people) / 2))


def _known_headings(cells: list[str], line: int) -> int:
    known = [cell for cell in cells if letters(cell) in ROLES]
    may_be_somebody = len(known) == 1 and letters(known[0]) in LIKE_USERNAMES and (line > 1 or known[0].islower())
    return 0 if may_be_somebody else len(known)


def _listed(text: str, path: Path) -> list[Enrolled]:
    lines = [(n, line.strip().strip('"')) for n, line in enumerate(text.split("\n"), 1) if letters(line)]
    if any(re.search(r"[;\t|]|,.*[,\d@]|[\d@].*,", line) for _, line in lines):
        raise UserError(f"The roster {path} has columns but no known heading. Head one of them name or id.")
    return [Enrolled("", (line,), n) if re.search(r"[\d@]", line) else Enrolled(line, (), n) for n, line in lines]


def _enrolled(headings: list[str], row: list[str], line: int) -> Enrolled:
    cells: dict[str, list[str]] = {role: [] for role in HEADINGS}
    for heading, cell in zip(map(letters, headings), row, strict=True):
        if heading in ROLES and letters(cell):
            same_role = cells[ROLES[heading]]
            same_role.insert(0 if heading in ("id", "identifier") else len(same_role), " ".join(cell.split()))
    first, last, whole = cells["first"], cells["last"], cells["name"][:1]
    names = first + (last or whole) if first else whole or last  # beside a first name, "name" is the family's
    return Enrolled(" ".join(names), tuple(ID_DRESSING.sub("", id) for id in cells["id"]), line, tuple(row))
