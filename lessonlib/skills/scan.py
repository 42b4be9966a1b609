"""Walk folders for SKILL.md files, and keep only their headers. A bad file becomes a problem, never an exception."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence

from lessonlib.i18n import N_
from lessonlib.skills.catalog import Catalog, Problem, Skill
from lessonlib.skills.header import Limits, SkillError, first_line, read_fields, read_text, split, too_large

PASSED_OVER = {".git", "node_modules", ".ipynb_checkpoints"}
TRUE, FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "")
ADD_DESCRIPTION = N_("Add a description: line that says when to use it.")
SPEC_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
SPEC_NAME_LENGTH, SPEC_DESCRIPTION_LENGTH = 64, 1024
UNSAFE_IN_NAME = re.compile(r'[<>"`*\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]+|:(?=\s)')
MISNAMED = re.compile(r"skill\.md\.\w+|skills\.md|skill\.(?:txt|markdown)|skill\.md +", re.I)


class Scan:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.problems: list[Problem] = []
        self.visited: set[str] = set()
        self.root = ""  # the folder that is being walked

    def catalog(self, roots: Sequence[str | os.PathLike[str]]) -> Catalog:
        skills: dict[str, Skill] = {}
        for root in roots:
            found = [skill for file in self.skill_files(root) if (skill := self._read(file))]
            for skill in sorted(found, key=lambda skill: (skill.name, _folder_name(skill.file) != skill.name)):
                if (first := skills.setdefault(skill.name, skill)) is not skill:
                    cause = N_("It is left out, because {place} is also named {name}.")
                    fix = N_("Rename or remove one of them.")
                    self.report(skill.file, cause.format(place=first.place, name=skill.name), fix)
        return Catalog(skills, self.problems, self.limits)

    def place(self, path: str) -> str:
        """The path from the root's own name down."""
        shown = path.removeprefix(os.path.dirname(self.root)).lstrip(os.sep)
        return shown.replace(os.sep, "/").encode(errors="replace").decode()

    def report(self, path: str, cause: str, fix: str, warning: bool = False) -> None:
        self.problems.append(Problem(self.place(path), cause, fix, warning))

    def skill_files(self, given: str | os.PathLike[str]) -> Iterator[str]:
        self.root = os.path.abspath(os.path.expanduser(given))
        if not os.path.lexists(self.root):
            self.problems.append(Problem(os.fspath(given), N_("There is no such folder."), N_("Check the path.")))
        elif os.path.isfile(self.root):
            yield self.root
        else:
            yield from self._walk()

    def _walk(self) -> Iterator[str]:
        # Links wait until the real folders are done, so that a skill is found under its own folder's name.
        folders: deque[tuple[str, str]] = deque()
        links = deque([(self.root, os.path.realpath(self.root))])
        while folders or links:
            folder, real = (folders or links).popleft()
            if real in self.visited:
                continue
            if len(self.visited) >= self.limits.max_folders:
                cause = N_("The scan stopped at the limit of {limit:,} folders, so skills may be missing.")
                fix = N_("Scan a smaller folder, or raise max_folders.")
                self.report(self.root, cause.format(limit=self.limits.max_folders), fix)
                return
            self.visited.add(real)
            entries = self._entries(folder)
            for entry in entries:
                if entry.is_symlink() and not os.path.exists(entry.path):
                    fix = N_("Point it at something that exists, or remove it.")
                    self.report(entry.path, N_("The link leads nowhere."), fix)
                elif entry.is_dir() and entry.is_symlink():
                    target = os.path.realpath(entry.path)
                    if (real + os.sep).startswith(target.rstrip(os.sep) + os.sep):
                        cause = N_("The link loops back to a folder above it.")
                        self.report(entry.path, cause, N_("Remove it."), warning=True)
                    else:
                        links.append((entry.path, target))
                elif entry.is_dir():
                    folders.append((entry.path, real + os.sep + entry.name))
                elif entry.name.lower() == "skill.md" and entry.is_file():
                    yield entry.path
                elif entry.name.lower() == "skill.md":
                    self.report(entry.path, N_("It is not a regular file."), N_("Replace it with a text file."))
                elif MISNAMED.fullmatch(entry.name) and not any(other.name.lower() == "skill.md" for other in entries):
                    fix = N_("If it is a skill, rename it SKILL.md.")
                    self.report(entry.path, N_("It is not read, because of its name."), fix)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                return sorted((each for each in listing if each.name not in PASSED_OVER), key=lambda each: each.name)
        except OSError as error:
            cause = N_("The folder cannot be read: {why}.").format(why=error.strerror)
            self.report(folder, cause, N_("Check its permissions."))
            return []

    def _read(self, file: str) -> Skill | None:
        try:
            header, body = split(read_text(file, N_("The file"), self.limits))
            fields = read_fields(header, self.limits)
        except SkillError as error:
            self.report(file, error.cause, error.fix)
            return None
        parts = fields.get("description", "").strip() or first_line(body), fields.get("when-to-use", "").strip()
        if not any(parts):
            self.report(file, N_("The frontmatter has no description, and the body is empty."), ADD_DESCRIPTION)
            return None
        folder = _folder_name(file)
        name = " ".join(UNSAFE_IN_NAME.sub(" ", fields.get("name") or folder).split()) or "unnamed"
        for cause, fix in _warnings(fields, name, folder):
            self.report(file, cause, fix, warning=True)
        if len(body.encode()) > self.limits.max_body_bytes:
            refusal = too_large(N_("The body"), self.limits)
            self.report(file, refusal.cause, refusal.fix, warning=True)
        manual_only = fields.get("disable-model-invocation", "").lower() not in FALSE
        return Skill(name, " - ".join(filter(None, parts)), file, self.place(file), manual_only)


def scan(roots: Sequence[str | os.PathLike[str]], limits: Limits) -> Catalog:
    return Scan(limits).catalog(roots)


def _warnings(fields: dict[str, str], name: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each cause, with its fix. `name` is what is left of the typed one, or of the folder's, once it is made safe."""
    typed, description = fields.get("name", ""), fields.get("description", "").strip()
    if not description:
        yield N_("The frontmatter has no description, so the body's first line is used."), ADD_DESCRIPTION
    if not typed:
        cause = N_("The frontmatter has no name, so the folder's is used: {name}.").format(name=name)
        yield cause, N_("Add a name: line.")
    elif not SPEC_NAME.fullmatch(typed) or typed != typed.lower() or len(typed) > SPEC_NAME_LENGTH:
        fix = N_("Use at most {limit} lower-case letters, digits and single hyphens.").format(limit=SPEC_NAME_LENGTH)
        yield N_("The name {name!r} breaks the Agent Skills spec.").format(name=typed[:80]), fix
    if typed and name != folder:
        cause = N_("The name {name!r} differs from its folder's.").format(name=name[:80])
        yield cause, N_("The spec wants them the same.")
    if len(description) > SPEC_DESCRIPTION_LENGTH:
        cause = N_("The description has {n:,} characters.").format(n=len(description))
        yield cause, N_("Shorten it: the spec allows {limit:,}.").format(limit=SPEC_DESCRIPTION_LENGTH)
    if (flag := fields.get("disable-model-invocation", "").lower()) not in TRUE + FALSE:
        cause = N_("disable-model-invocation is {flag!r}, which is taken as true.").format(flag=flag[:40])
        yield cause, N_("Write true or false.")


def _folder_name(file: str) -> str:
    return file.rsplit(os.sep, 2)[-2]
