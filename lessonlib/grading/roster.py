"""The class list, as a platform exports it or a person types it, and who on it handed in what."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from lessonlib.grading.files import decoded
from lessonlib.grading.layouts import Person

MAX_ROSTER_BYTES = 8 * 1024**2
HEADINGS = {
    "name": ("name", "fullname", "student", "studentname", "learner", "姓名"),
    "first": ("firstname", "givenname", "first", "vorname", "prenom", "名"),
    "last": ("lastname", "surname", "familyname", "last", "nachname", "nom", "姓"),
    "id": (
        *("id", "studentid", "userid", "idnumber", "studentnumber", "identifier", "sisuserid", "orgdefinedid", "学号"),
        *("username", "user", "login", "loginid", "sisloginid", "netid", "email", "emailaddress", "用户名", "邮箱"),
    ),
}


@dataclass(frozen=True)
class Enrolled:
    name: str
    ids: tuple[str, ...]
    line: int

    @property
    def person(self) -> Person:
        return Person(self.name, self.ids[0] if self.ids else "")


def _key(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text.casefold()) if letter.isalnum())


def _spellings(name: str) -> set[str]:
    """Ann Lee is also "Lee, Ann", and to Canvas leeann."""
    words = [_key(word) for word in re.split(r"[\s,]+", name)]
    return {"".join(words[n:] + words[:n]) for n in range(len(words))} - {""}


def _id_key(text: str) -> str:
    return text.casefold().removeprefix("#").removeprefix("participant ").removeprefix("jupyter-")


class Roster:
    def __init__(self, people: list[Enrolled]) -> None:
        self.people = people
        self._by_name: dict[str, set[Enrolled]] = {}
        self._by_id: dict[str, set[Enrolled]] = {}
        for each in people:
            for spelling in _spellings(each.name):
                self._by_name.setdefault(spelling, set()).add(each)
            for key in map(_id_key, each.ids):
                for form in (key, key.partition("@")[0]):
                    self._by_id.setdefault(form, set()).add(each)

    def candidates(self, person: Person) -> set[Enrolled]:
        named = self._by_name.get(_key(person.name.removeprefix("jupyter-")), set())
        numbered = self._by_id.get(_id_key(person.id or person.name), set())
        if not person.id:
            return numbered or named
        named = named or self._by_id.get(_id_key(person.name), set())
        if person.name and person.id.isdecimal():
            # A platform's own number may by chance be someone else's student number, so the name has to agree.
            return (named & numbered) or named or {each for each in numbered if not each.name}
        return numbered or named or self._by_name.get(_key(person.id), set())

    def knows(self, name: str) -> bool:
        return bool(self.candidates(Person(name)))

    def match(self, people: list[Person]) -> dict[Person, Enrolled]:
        matched: dict[Enrolled, Person] = {}
        for person in people:
            found = sorted(self.candidates(person), key=lambda each: each.line)
            if len(found) > 1:
                lines = " and ".join(str(each.line) for each in found)
                fix = self._how_to_tell_apart(person, found)
                raise ValueError(f"{_described(person)} may be the person on line {lines} of the roster. {fix}")
            if found and (other := matched.setdefault(found[0], person)) != person:
                raise ValueError(
                    f"{_described(other)} and {_described(person)} both fit line {found[0].line} of the roster. "
                    "If they are two people, give each a line with their id. If one, put their files in one folder."
                )
        return {person: enrolled for enrolled, person in matched.items()}

    def _how_to_tell_apart(self, person: Person, found: list[Enrolled]) -> str:
        key = person.id or person.name
        if self._by_id.get(_id_key(key), set()) >= set(found):
            return f"Each has {key} as an id. Correct that, or keep only the column of ids that the submissions use."
        if any(each.ids for each in found):
            return f"None has the id {key}. Put it on the right line, in a column of ids."
        return "Add a column named id, with the id or the folder's name that the submissions use."


def _described(person: Person) -> str:
    return f"{person.name} ({person.id})" if person.name and person.id else person.name or person.id


def read_roster(path: Path) -> Roster:
    if not path.is_file() or path.stat().st_size > MAX_ROSTER_BYTES:
        raise ValueError(f"The roster {path} is no file of at most {MAX_ROSTER_BYTES:,} bytes. Give a CSV file.")
    raw = path.read_bytes()
    text = raw.decode("utf-16", "replace") if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else decoded(raw, "cp1252")
    if "\0" in text:
        raise ValueError(f"The roster {path.name} is not a text file. In a spreadsheet, save it as CSV UTF-8.")
    try:
        people = _with_headings(text)
    except csv.Error as error:
        raise ValueError(f"The roster {path.name} cannot be read ({error}). Check its quotes.") from None
    if people is None:
        lines = [(n, line.strip().strip('"')) for n, line in enumerate(text.splitlines(), 1) if _key(line)]
        if any(re.search(r"[;\t|]|,.*[,\d@]|[\d@].*,", line) for _n, line in lines):
            raise ValueError(f"The roster {path.name} has columns but no known heading. Head one of them name or id.")
        people = [Enrolled("", (line,), n) if re.search(r"[\d@]", line) else Enrolled(line, (), n) for n, line in lines]
    if not people:
        raise ValueError(f"The roster {path.name} names nobody. Give each learner a line.")
    return Roster(people)


def _with_headings(text: str) -> list[Enrolled] | None:
    roles = {heading: role for role, headings in HEADINGS.items() for heading in headings}
    for start, line in enumerate(text.splitlines()[:20]):
        readings = {each: next(csv.reader([line], delimiter=each, skipinitialspace=True), []) for each in ",;\t|"}
        separator = max(readings, key=lambda each: sum(_key(cell) in roles for cell in readings[each]))
        columns = [roles.get(_key(cell)) for cell in readings[separator]]
        if any(columns):
            below = io.StringIO("\n".join(text.splitlines()[start + 1 :]))
            rows = csv.reader(below, delimiter=separator, skipinitialspace=True)
            people = [_enrolled(columns, row, n) for n, row in enumerate(rows, start + 2) if row != readings[separator]]
            # Canvas puts a row of its own under the headings.
            return [each for each in people if (each.name or each.ids) and each.name != "Points Possible"]
    return None


def _enrolled(columns: list[str | None], row: list[str], line: int) -> Enrolled:
    if any("\n" in cell for role, cell in zip(columns, row, strict=False) if role):
        raise csv.Error(f"a quote on line {line} is never closed")
    if columns == ["name"]:
        row = [", ".join(row)]
    elif "".join(row[len(columns) :]).strip():
        raise csv.Error(f"line {line} has more cells than there are headings")
    cells: dict[str, list[str]] = {role: [] for role in HEADINGS}
    for role, cell in zip(columns, row, strict=False):
        if role and _key(cell):
            cells[role].append(" ".join(cell.split()))
    names = cells["name"][:1] or cells["last"]
    if cells["first"]:
        names = cells["first"] + (cells["last"] or cells["name"])
    ids = tuple(re.sub(r"^(\d+)\.0$", r"\1", each) for each in cells["id"])  # as a spreadsheet writes a number
    return Enrolled(" ".join(names), ids, line)
