"""Whose file is whose: the names that each platform gives, a folder for each learner, or a file for each."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.grading.download import File, Parts

# Each is matched against one part of a path, and `own` is the name that the learner gave. Platforms translate dates.
PLATFORMS = {
    "Moodle": r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<own>.*))?",
    "Blackboard": r"(?P<id>.+?_.+?)_[^\W\d_]+(?: \w+)?_(?P<attempt>\d{4}(?:-\d\d){5})(?:_(?P<own>.*)|\.txt)?",
    "Brightspace": r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<attempt>[^-]*\b20\d\d\b.*?)(?: - (?P<own>.*))?",
    "nbgrader's exchange": r"(?P<name>[^+]+)\+(?P<attempt>[^+]+\+\d{4}-\d\d-\d\d .*)",
    "Canvas": r"(?:(?P<name>\w*?)_)??(?:(?:LATE|late)_)?(?P<id>(?<=_)[1-9]\d*|anon_[^\W_]{5})"
    r"_(?:(?P<upload>[1-9]\d*)_(?P<own>.+)|text\.html|link\.html)",
}
CONTAINERS = ("submitted", "submissions", "home", "inbound")  # hold learners, and are none
ENDINGS = re.compile(r"(\.(ipynb|json|txt|zip|rar|7z|tar|tgz|gz))+$", re.I)
COPY_MARKS = re.compile(r"(?<![^\W_])Copy of | ?\(\d+\)|-Copy\d+| - Copy$| copy( \d+)?$")
Lessons = dict[File, str]  # which lesson each notebook is, or ""


@dataclass(frozen=True, order=True)
class Person:
    name: str
    id: str = ""


Owners = dict[File, tuple[Person, Parts]]  # whose each file is, and its path among that learner's files


def read_layout(files: list[File], lessons: Lessons, is_zip: bool, knows: Callable[[str], bool]) -> tuple[str, Owners]:
    """The layout's name, and the owners. `knows` says whether the roster has a name."""
    for platform in PLATFORMS:
        if owners := _platform_owners(platform, files, lessons):
            return platform, owners
    root: Parts = ()
    while wrapper := _wrapper(root, _entries(root, files), lessons, is_zip, knows):
        root = (*root, wrapper)
    return "a folder, zip or file for each learner", _plain_owners(root, _entries(root, files), lessons, knows)


def _platform_owners(platform: str, files: list[File], lessons: Lessons) -> Owners:
    owners, places, uploads = Owners(), defaultdict(set), defaultdict(set)
    for file in files:
        for depth, part in enumerate(file.parts):
            if match := re.fullmatch(PLATFORMS[platform], part):
                found = defaultdict(str, match.groupdict(""))
                own = (*file.parts[:depth], *filter(None, [found["attempt"], found["own"]]), *file.parts[depth + 1 :])
                owners[file] = Person(found["name"], found["id"]), own
                places[file.parts[:depth]].add(owners[file][0])
                uploads[found["upload"] or part].add(part)
                break
    if platform == "Blackboard":
        owners = _with_receipts(owners, files)
    strays = [file for file in lessons if file not in owners]
    # Someone's own file may have such a name. A download has people side by side, and numbers each upload once.
    is_download = any(len(people) > 1 for people in places.values()) or not strays
    if platform == "Canvas" and (len(places) > 1 and all(len(people) == 1 for people in places.values())):
        is_download = False
    if not is_download or not owners.keys() & lessons.keys() or any(len(names) > 1 for names in uploads.values()):
        return {}
    if strays:
        raise UserError(f"{strays[0].name} is not named as {platform} names files. Whose is it? Rename or remove it.")
    if platform == "Moodle" and len(places) > 1:
        raise UserError("These are several Moodle downloads, which number each learner anew. Grade each by itself.")
    return owners


def _with_receipts(owners: Owners, files: list[File]) -> Owners:
    """Blackboard joins assignment and username with an underscore, which both may hold. Its receipts tell them apart,
    and list the files whose names it has mangled."""
    shared = os.path.commonprefix([person.id for person, _ in owners.values()]).rpartition("_")[0]
    usernames = {person: person.id.removeprefix(shared).partition("_")[2] for person, _ in owners.values()}
    names, listed = {}, dict[str, tuple[Person, Parts]]()
    for receipt, (person, own) in owners.items():
        if receipt.path and re.search(r"_\d{4}(-\d\d){5}\.txt$", receipt.name):
            text = decode(receipt.path.read_bytes(), receipt.name)
            if signed := re.match(r"[^:：\n]+[:：] *(.+) \(([^()\n]+)\)", text):
                names[signed[2]], usernames[person] = signed.groups()
            listed |= dict.fromkeys(re.findall(r"^[ \t]+\w+: (.+?)\s*$", text, re.M), (person, own))
    mangled = {file: listed[part] for file in files if file not in owners for part in file.parts if part in listed}
    owners = owners | {file: (person, own + file.parts) for file, (person, own) in mangled.items()}
    people = {person: Person(names.get(username, ""), username) for person, username in usernames.items()}
    return {file: (people[person], own) for file, (person, own) in owners.items()}


def _entries(root: Parts, files: list[File]) -> dict[str, list[File]]:
    """What stands in this folder: each entry's name, and its files."""
    entries = defaultdict(list)
    for file in files:
        if file.parts[: len(root)] == root and any(file.parts[len(root) :]):
            entries[file.parts[len(root)]].append(file)
    return entries


def _folders(root: Parts, entries: dict[str, list[File]]) -> list[str]:
    return [name for name, inside in entries.items() if len(inside[-1].parts) > len(root) + 1]


def _repeats_a_lesson(files: list[File], lessons: Lessons) -> bool:
    return any(n > 1 for n in Counter(lessons[file] for file in files if lessons.get(file)).values())


def _wrapper(
    root: Parts, entries: dict[str, list[File]], lessons: Lessons, is_zip: bool, knows: Callable[[str], bool]
) -> str:
    """The one folder here that holds the whole class, if there is one."""
    if "submitted" in entries and {"source", "release", "nbgrader_config.py"} & entries.keys():
        return "submitted"
    folders = _folders(root, entries)
    holders = [name for name, inside in entries.items() if any(file in lessons for file in inside)]
    if len(holders) != 1 or (name := holders[0]) not in folders or knows(ENDINGS.sub("", name)):
        return ""
    inner = _entries((*root, name), entries[name])
    if name.lower() in CONTAINERS or any(knows(ENDINGS.sub("", entry)) for entry in inner):
        return name
    is_packed = is_zip or any(part.lower().endswith(".zip") for part in (*root, name))
    is_class = inner.keys() & set(CONTAINERS) or (is_packed and _repeats_a_lesson(entries[name], lessons))
    return name if is_class and len(folders) == 1 else ""


def _plain_owners(
    root: Parts, entries: dict[str, list[File]], lessons: Lessons, knows: Callable[[str], bool]
) -> Owners:
    folders = _folders(root, entries)
    loose = [inside[0] for name, inside in entries.items() if name not in folders and inside[0] in lessons]
    used = [name for name in folders if any(file in lessons for file in entries[name])]
    if used and not loose and all(_repeats_a_lesson(entries[name], lessons) and not knows(name) for name in used):
        raise UserError(
            f"{'/'.join((*root, used[0]))} holds several notebooks of one lesson, so it may be one learner or a whole "
            "class. If it is a class, grade that folder. If it is a learner, name them in a --roster."
        )
    owners = _loose_owners(loose, lessons)
    for name in folders:
        owners |= {file: (Person(re.sub(r"(?i)\.zip$", "", name)), file.parts) for file in entries[name]}
    return owners


def _loose_owners(files: list[File], lessons: Lessons) -> Owners:
    """A file's name, less the lesson's, is the learner's: Google Classroom's are like `Ann Lee - 03_lesson.ipynb`."""
    owners, seen = Owners(), dict[tuple[str, str], File]()
    for file in files:
        stem = ENDINGS.sub("", file.parts[-1])
        name = COPY_MARKS.sub("", stem).replace(lessons[file], "").strip(" _-–.")
        twin = seen.setdefault((name, lessons[file] if name else ""), file)
        if twin is not file and lessons[file]:
            both = f"{twin.name} and {file.name}"
            raise UserError(f"The names of {both} do not tell whose they are. Give each learner a folder.")
        owners[file] = Person(name or stem), file.parts
    return owners
