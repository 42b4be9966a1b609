"""Whose file is whose: the names that each platform gives, a folder for each learner, or a file for each."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from lessonlib.grading.files import File, Parts, decoded

# Each is matched against one part of a path. Platforms translate "attempt" and the date.
PLATFORMS = {
    "Moodle": re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_.*)?"),
    "Blackboard": re.compile(r"(?P<id>.+?_.+?)_[^\W\d_]+(?: \w+)?_\d{4}(?:-\d\d){5}(?:_.*|\.txt)?"),
    "Brightspace": re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- [^-]*\b20\d\d\b.*"),
    "nbgrader's exchange": re.compile(r"(?P<name>[^+]+)\+[^+]+\+\d{4}-\d\d-\d\d .*"),
    "Canvas": re.compile(
        r"(?:(?P<name>\w*?)_)??(?:(?:LATE|late)_)?(?P<id>(?<=_)[1-9]\d*|anon_[^\W_]{5})"
        r"_(?:[1-9]\d*_.+|text\.html|link\.html)"
    ),
}
RECEIPT = re.compile(r".*_\d{4}(?:-\d\d){5}\.txt")
RECEIPT_NAME = re.compile(r"[^:：\n]+[:：] *(?P<name>.+) \((?P<id>[^()\n]+)\)")
CONTAINERS = ("submitted", "submissions", "home", "inbound")  # hold learners, and are none
ENDINGS = re.compile(r"(\.(ipynb|json|txt|zip|rar|7z|tar|tgz|gz))+$", re.I)
COPY_MARKS = re.compile(r"(?<![^\W_])Copy of | ?\(\d+\)|-Copy\d+| - Copy$| copy( \d+)?$")


@dataclass(frozen=True, order=True)
class Person:
    name: str
    id: str = ""


@dataclass
class Layout:
    description: str
    owners: dict[File, Person]  # a file that is nobody's is left out
    has_folders: bool = False  # one for each learner, made by the instructor
    guesses_names: bool = False  # from the names of files


def read_layout(files: list[File], lessons: dict[File, str], is_zip: bool, is_known: Callable[[str], bool]) -> Layout:
    """`lessons` says which lesson each notebook is, and `is_known` whether the roster has a name."""
    visible = [file for file in files if file.kind != "hidden"]
    for platform in PLATFORMS:
        if owners := _platform_owners(platform, visible, lessons):
            lacks_receipts = platform == "Blackboard" and not all(person.name for person in owners.values())
            return Layout(f"a download from {platform}", owners, guesses_names=lacks_receipts)
    root: Parts = ()
    while inner := _wrapper(root, files, lessons, is_zip, is_known):
        root = (*root, inner)
    return _plain_layout(root, files, lessons, is_known)


def _platform_owners(platform: str, files: list[File], lessons: dict[File, str]) -> dict[File, Person]:
    owners, places = {}, defaultdict(set)
    for file in files:
        for depth, part in enumerate(file.parts):
            if match := PLATFORMS[platform].fullmatch(part):
                owners[file] = Person(match.groupdict().get("name") or "", match.groupdict().get("id") or "")
                places[file.parts[:depth]].add(owners[file])
                break
    if platform == "Blackboard":
        _read_receipts(owners, files)
    strays = [file for file in files if file.kind == "notebook" and file not in owners]
    # A learner's own folder may hold a file with such a name. A download has several people side by side.
    is_crowded = any(len(people) > 1 for people in places.values())
    is_all = not strays
    if platform == "Canvas":  # its pattern also fits hw_1_2_ann and hw_1_2_bob
        renamed = [file for file in owners if lessons.get(file, "") not in file.name]
        is_all = is_all and len(places) == 1 and _most_copies(renamed, lessons) < 2
    if not any(file.kind in ("notebook", "unopened") for file in owners) or not (is_crowded or is_all):
        return {}
    if strays:
        raise ValueError(
            f"This looks like a download from {platform}, but {strays[0].name} is not named as {platform} names files, "
            "so it is not clear whose it is. Move it away, or give each learner a folder."
        )
    if platform == "Moodle" and len(places) > 1:
        raise ValueError("These are several Moodle downloads, which number each learner anew. Grade each by itself.")
    return owners


def _read_receipts(owners: dict[File, Person], files: list[File]) -> None:
    """Blackboard joins assignment and username with an underscore, which both may hold. Its receipts tell them apart,
    and list the files whose names it has mangled."""
    people = {}
    prefixes = sorted({person.id for person in owners.values()})
    for receipt in [file for file in owners if file.path and RECEIPT.fullmatch(file.parts[-1])]:
        assert receipt.path
        with receipt.path.open("rb") as opened:
            text = decoded(opened.read(100_000), "cp1252")
        if signed := RECEIPT_NAME.match(text):
            people[owners[receipt].id] = Person(signed["name"], signed["id"])
        listed = set(re.findall(r"^\s+\w+: (.+?)\s*$", text, re.M))
        depth = len(receipt.parts) - 1
        for file in files:
            if file not in owners and len(file.parts) > depth and file.parts[depth] in listed:
                owners[file] = owners[receipt]
    shared = os.path.commonprefix(prefixes).rpartition("_")[0]
    for file, person in owners.items():
        username = person.id[len(shared) + 1 :] if shared else person.id.partition("_")[2]
        owners[file] = people.get(person.id, Person("", username))
    named = {person.id: person for person in people.values()}
    owners.update({file: named.get(person.id, person) for file, person in owners.items()})


def _under(root: Parts, files: list[File]) -> dict[str, list[File]]:
    """What stands in this folder: each entry's name, and its files."""
    entries = defaultdict(list)
    for file in files:
        if file.parts[: len(root)] == root and len(file.parts) > len(root):
            entries[file.parts[len(root)]].append(file)
    return entries


def _is_folder(files: list[File], depth: int) -> bool:
    return len(files[0].parts) > depth + 1 or files[0].kind == "folder"


def _wrapper(
    root: Parts, files: list[File], lessons: dict[File, str], is_zip: bool, is_known: Callable[[str], bool]
) -> str:
    """The one folder here that holds the whole class, if there is one."""
    entries = _under(root, files)
    if "submitted" in entries and {"source", "release", "nbgrader_config.py"} & entries.keys():
        return "submitted"
    holders = [name for name, inside in entries.items() if any(file.kind == "notebook" for file in inside)]
    folders = [name for name, inside in entries.items() if _is_folder(inside, len(root))]
    if len(holders) != 1 or holders[0] not in folders or is_known(holders[0]):
        return ""
    name, inner = holders[0], _under((*root, holders[0]), entries[holders[0]])
    if name.lower() in CONTAINERS or any(is_known(ENDINGS.sub("", entry)) for entry in inner):
        return name
    is_own_zip = name.lower().endswith(".zip") and not seems_several_people(entries[name], lessons)
    is_packed = is_zip or any(part.lower().endswith(".zip") for part in (*root, name))
    if is_packed and len(folders) == 1 and _most_copies(entries[name], lessons) > 1 and not is_own_zip:
        return name
    return name if len(folders) == 1 and inner.keys() & set(CONTAINERS) else ""


def is_backup(file: File) -> bool:
    return "backups" in file.parts[1:-1]


def _most_copies(files: list[File], lessons: dict[File, str]) -> int:
    copies = Counter(lessons[file] for file in files if file in lessons and not is_backup(file))
    return max(copies.values(), default=0)


def seems_several_people(files: list[File], lessons: dict[File, str], names: int = 2) -> bool:
    """Whether one lesson is here in folders side by side, or under this many names that are not the lesson's."""
    folders, renamed = defaultdict(set), defaultdict(set)
    for file in files:
        if file not in lessons or is_backup(file):
            continue
        folders[lessons[file], len(file.parts)].add(file.parts[:-1])
        stem = COPY_MARKS.sub("", ENDINGS.sub("", file.parts[-1]))
        if not lessons[file].startswith(stem.partition(".")[0]):
            renamed[lessons[file]].add(stem)
    return any(len(each) > 1 for each in folders.values()) or any(len(each) >= names for each in renamed.values())


def _plain_layout(root: Parts, files: list[File], lessons: dict[File, str], is_known: Callable[[str], bool]) -> Layout:
    folders, loose = {}, []
    for name, inside in _under(root, files).items():
        if _is_folder(inside, len(root)):
            folders[name] = inside
        else:
            loose += [file for file in inside if file.kind in ("notebook", "unopened")]
    used = {name: inside for name, inside in folders.items() if any(file in lessons for file in inside)}
    crowded = [name for name in used if seems_several_people(used[name], lessons)]
    if len(used) == 1:
        crowded += [name for name in used if _most_copies(used[name], lessons) > 2]
    if used and not loose and all(name in crowded and not is_known(name) for name in used):
        example = "/".join((*root, min(used)))
        raise ValueError(
            f"{example} holds several notebooks of one lesson, so it may be one learner or a whole class. "
            "If it is a class, grade that folder. If it is a learner, name them in a --roster."
        )
    owners = _loose_owners(loose, lessons)
    for name, inside in folders.items():
        owners |= dict.fromkeys(inside, Person(re.sub(r"(?i)\.zip$", "", name)))
    kinds = [kind for kind, found in [("a folder or zip", folders), ("a file", loose)] if found]
    inside_root = f", inside {'/'.join(root)}" if root else ""
    return Layout(
        f"{' or '.join(kinds)} for each learner{inside_root}", owners, has_folders=not loose, guesses_names=bool(loose)
    )


def _loose_owners(files: list[File], lessons: dict[File, str]) -> dict[File, Person]:
    """A file's name, less the lesson's, is the learner's: Google Classroom's are like `Ann Lee - 03_lesson.ipynb`."""
    owners, seen = {}, dict[tuple[str, str], File]()
    for file in files:
        stem, lesson = ENDINGS.sub("", file.parts[-1]), lessons.get(file, "")
        name = COPY_MARKS.sub("", stem)
        for each in sorted(set(lessons.values()), key=len, reverse=True):
            name = name.replace(each, "")
        name = name.strip(" _-–.")
        if lesson and (twin := seen.setdefault((name, lesson), file)) is not file:
            raise ValueError(
                f"The names of {twin.name} and {file.name} do not tell whether one learner or two handed them in. "
                "Give each learner a folder."
            )
        owners[file] = Person(name or stem)
    nameless = [file for (name, _lesson), file in seen.items() if not name]
    if len(nameless) > 1:
        raise ValueError(
            f"The name of {nameless[0].name} does not tell whose it is. Give each learner a folder, "
            "and grade the folder that holds those."
        )
    return owners
