"""Whose file is whose: the names that each platform gives, a folder for each learner, or a file for each."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.grading.download import File
from lessonlib.grading.submissions import Submission, submissions

# Each is matched against one part of a path, and `own` is the name that the learner gave. Platforms translate dates.
PLATFORMS = {
    "Moodle": r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<own>.*))?",
    "Blackboard": r"[^_]+_(?P<id>.+?)_[^\W\d_]+(?: \w+)?_(?P<attempt>\d{4}(?:-\d\d){5})(?:_(?P<own>.*)|\.txt)?",
    "Brightspace": r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<attempt>[^-]*\b20\d\d\b.*?)(?: - (?P<own>.*))?",
    "nbgrader's exchange": r"(?P<name>[^+]+)\+(?P<attempt>[^+]+\+\d{4}-\d\d-\d\d .*)",
    "Canvas": r"(?:(?P<name>\w*?)_)??(?:(?:LATE|late)_)?(?P<id>(?<=_)[1-9]\d*|anon_[^\W_]{5})"
    r"_(?:(?P<upload>[1-9]\d*)_(?P<own>.+)|text\.html|link\.html)",
}
CLASS_FOLDERS = ("submitted", "submissions", "home")
ENDINGS = re.compile(r"(\.(ipynb|json|txt|zip))+$", re.I)
COPY_MARKS = re.compile(r"(?<![^\W_])Copy of | ?\(\d+\)|-Copy\d+| - Copy$| copy( \d+)?$")


@dataclass(frozen=True)
class Person:
    name: str
    id: str = ""


Owners = dict[Person, list[File]]
Entries = dict[str, list[File]]  # what stands in one folder, and the files of each


def read_layout(files: list[File], is_zip: bool, is_enrolled: Callable[[str], bool]) -> tuple[str, Owners]:
    """The layout's name, and each person's files."""
    for platform in PLATFORMS:
        if owners := _platform_owners(platform, files):
            return platform, _named_by_receipts(owners) if platform == "Blackboard" else owners
    entries = _entries(files)
    while (name := _class_folder(entries, is_zip)) and not is_enrolled(ENDINGS.sub("", name)):
        entries = _entries([replace(file, parts=file.parts[1:]) for file in entries[name] if file.parts[1:]])
    holders = [name for name, inside in entries.items() if submissions(inside)]
    if holders and all(_repeats_a_lesson(entries[name]) and not is_enrolled(ENDINGS.sub("", name)) for name in holders):
        raise UserError(
            f"{holders[0]} holds several notebooks of one lesson, so it may be one learner or a whole class. "
            "If it is a class, grade that folder. If it is a learner, name them in a --roster."
        )
    return "a folder, zip or file for each learner", _plain_owners(entries)


def _platform_owners(platform: str, files: list[File]) -> Owners:
    """Nobody, unless this is that platform's download. A learner's own file may have such a name by chance."""
    owners, people_in, upload_names, strays = defaultdict(list), defaultdict(set), defaultdict(set), []
    for file in files:
        if not (match := next(filter(None, (re.fullmatch(PLATFORMS[platform], part) for part in file.parts)), None)):
            strays += submissions([file])
            continue
        found, depth = defaultdict(str, match.groupdict("")), file.parts.index(match[0])
        person, above, below = Person(found["name"], found["id"]), file.parts[:depth], file.parts[depth + 1 :]
        owners[person].append(replace(file, parts=(*above, *filter(None, [found["attempt"], found["own"]]), *below)))
        people_in[above].add(person)
        upload_names[found["upload"] or match[0]].add(match[0])
    has_people_side_by_side = any(len(people) > 1 for people in people_in.values())
    is_download = has_people_side_by_side or (len(people_in) == 1 and not strays)
    repeats_a_number = any(len(names) > 1 for names in upload_names.values())  # Canvas numbers each upload once
    if not is_download or repeats_a_number or not any(map(submissions, owners.values())):
        return {}
    if strays:
        raise UserError(f"{strays[0].name} is not named as {platform} names files. Whose is it? Rename or remove it.")
    if platform == "Moodle" and len(people_in) > 1:
        raise UserError("These are several Moodle downloads, which number each learner anew. Grade each by itself.")
    return owners


def _named_by_receipts(owners: Owners) -> Owners:
    """Blackboard's file names hold no person's name, but its receipts begin like `Name: Ann Lee (alee)`."""
    named: Owners = {}
    for person, files in owners.items():
        receipts = [file.path for file in files if file.path and re.search(r"_\d{4}(-\d\d){5}\.txt$", file.name)]
        text = decode(receipts[0].read_bytes(), f"The receipt of {person.id}") if receipts else ""
        signed = re.match(r"[^:：\n]+[:：] *(.+) \(([^()\n]+)\)", text)
        named.setdefault(Person(*signed.groups()) if signed else person, []).extend(files)
    return named


def _entries(files: list[File]) -> Entries:
    entries = defaultdict(list)
    for file in files:
        entries[file.parts[0]].append(file)
    return entries


def _class_folder(entries: Entries, is_zip: bool) -> str:
    """The folder here that holds the whole class, if there is one."""
    if "submitted" in entries and {"source", "release", "nbgrader_config.py"} & entries.keys():
        return "submitted"
    holders = [name for name, inside in entries.items() if submissions(inside)]
    if len(holders) != 1:
        return ""
    is_zipped_class = is_zip and len(entries) == 1 and _repeats_a_lesson(entries[holders[0]])
    return holders[0] if is_zipped_class or holders[0].lower() in CLASS_FOLDERS else ""


def _repeats_a_lesson(files: list[File]) -> bool:
    lessons = [each.lesson for each in submissions(files) if each.lesson]
    return len(set(lessons)) < len(lessons)


def _plain_owners(entries: Entries) -> Owners:
    """A folder or zip has the learner's name. So has a loose notebook, beside the lesson's: `Ann - 03_lesson.ipynb`."""
    owners: Owners = defaultdict(list)
    loose: dict[tuple[str, str], File] = {}
    for entry, files in entries.items():
        name, file = ENDINGS.sub("", entry), files[-1]
        if isinstance(file, Submission) and file.parts == (entry,):
            signature = COPY_MARKS.sub("", name).replace(file.lesson, "").strip(" _-–.")
            twin = loose.setdefault((signature, file.lesson if signature else ""), file)
            if twin is not file and file.lesson:
                both = f"{twin.name} and {file.name}"
                raise UserError(f"The names of {both} do not tell whose they are. Give each learner a folder.")
            owners[Person(signature or name)].append(file)
        elif file.parts != (entry,) or not file.path:
            owners[Person(name)] += files
    return owners
