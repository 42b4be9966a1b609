"""Walk folders for SKILL.md files, reading headers only. A bad file becomes a problem, never an exception."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence

from lessonlib.i18n import N_
from lessonlib.messages.json_values import shorten
from lessonlib.skills.catalog import Catalog, Problem, Skill, too_large
from lessonlib.skills.header import Limits, SkillError, decode, encoding_of, read_fields, require_text, split

PASSED_OVER = {".git", "node_modules", ".ipynb_checkpoints"}
FIRST_READ = 4096
FIRST_LINE_LENGTH = 100
ADD_DESCRIPTION = N_("Add a description: line that says when to use it.")
NO_DESCRIPTION = N_("The frontmatter has no description, so the body's first line is used."), ADD_DESCRIPTION
SPEC_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
SPEC_NAME_LENGTH, SPEC_DESCRIPTION_LENGTH = 64, 1024
UNSAFE_IN_NAME = re.compile(r'[<>"`*\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]+|:(?=\s)')
MISNAMED = re.compile(r"skill\.md\.\w+|skills\.md|skill\.(?:txt|markdown)|skill\.md +", re.I)


def scan(roots: Sequence[str | os.PathLike[str]], limits: Limits) -> Catalog:
    return _Scan(limits).run(roots)


class _Scan:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.problems: list[Problem] = []
        self.visited: set[str] = set()
        self.shown_from = 0  # paths are shown from the root's own name on

    def run(self, roots: Sequence[str | os.PathLike[str]]) -> Catalog:
        skills: dict[str, Skill] = {}
        for given in roots:
            root = os.path.abspath(os.path.expanduser(given))
            self.shown_from = len(os.path.dirname(root).rstrip(os.sep)) + 1
            if not os.path.lexists(root):
                self.problems.append(Problem(os.fspath(given), N_("There is no such folder."), N_("Check the path.")))
                continue
            files = [root] if os.path.isfile(root) else self.walk(root)
            found = [skill for file in files if (skill := self.read(file))]
            for skill in sorted(found, key=lambda skill: (skill.name, _folder_name(skill.file) != skill.name)):
                if skill.name not in skills:
                    skills[skill.name] = skill
                else:
                    cause = N_("It is left out, because {place} is also named {name}.").format(
                        place=skills[skill.name].place, name=skill.name
                    )
                    self.report(skill.file, cause, N_("Rename or remove one of them."))
        return Catalog(skills, self.problems, self.limits)

    def shown(self, path: str) -> str:
        return path[self.shown_from :].replace(os.sep, "/").encode(errors="replace").decode()

    def report(self, path: str, cause: str, fix: str, warning: bool = False) -> None:
        self.problems.append(Problem(self.shown(path), cause, fix, warning))

    def walk(self, root: str) -> Iterator[str]:
        # Links wait until the real folders are done, so that a skill is found under its own folder's name.
        folders: deque[tuple[str, str]] = deque()
        links = deque([(root, os.path.realpath(root))])
        while folders or links:
            folder, real = (folders or links).popleft()
            if real in self.visited:
                continue
            if len(self.visited) >= self.limits.max_folders:
                cause = N_("The scan stopped at the limit of {limit:,} folders, so skills may be missing.").format(
                    limit=self.limits.max_folders
                )
                self.report(root, cause, N_("Scan a smaller folder, or raise max_folders."))
                return
            self.visited.add(real)
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                cause = N_("The folder cannot be read: {why}.").format(why=error.strerror)
                self.report(folder, cause, N_("Check its permissions."))
                continue
            for entry in entries:
                if entry.name in PASSED_OVER:
                    continue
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

    def read(self, file: str) -> Skill | None:
        try:
            header, body_bytes = self.read_header(file)
            fields = read_fields(header, self.limits)
            described, when = fields.get("description", "").strip(), fields.get("when-to-use", "").strip()
            description = described or self.first_line(file)
            if not (description or when):
                raise SkillError(N_("The frontmatter has no description, and the body is empty."), ADD_DESCRIPTION)
        except SkillError as error:
            self.report(file, error.cause, error.fix)
            return None
        except OSError as error:
            cause = N_("The file cannot be read: {why}.").format(why=error.strerror)
            self.report(file, cause, N_("Check its permissions."))
            return None
        folder, typed = _folder_name(file), fields.get("name", "")
        name = " ".join(UNSAFE_IN_NAME.sub(" ", typed or folder).split()) or "unnamed"
        warnings = [] if described else [NO_DESCRIPTION]
        warnings += _name_warnings(typed, name, folder)
        if len(description) > SPEC_DESCRIPTION_LENGTH:
            cause = N_("The description has {n:,} characters.").format(n=len(description))
            warnings.append((cause, N_("Shorten it: the spec allows {limit:,}.").format(limit=SPEC_DESCRIPTION_LENGTH)))
        if body_bytes > self.limits.max_body_bytes:
            refusal = too_large(N_("The body"), self.limits)
            warnings.append((refusal.cause, refusal.fix))
        flag = fields.get("disable-model-invocation", "false").lower()
        manual_only = flag not in ("false", "no", "off", "0", "")
        if manual_only and flag not in ("true", "yes", "on", "1"):
            cause = N_("disable-model-invocation is {flag!r}, which is taken as true.").format(flag=flag[:40])
            warnings.append((cause, N_("Write true or false.")))
        for cause, fix in warnings:
            self.report(file, cause, fix, warning=True)
        return Skill(name, " - ".join(filter(None, [description, when])), file, self.shown(file), manual_only)

    def first_line(self, file: str) -> str:
        """What Claude Code lists for a skill that has no description."""
        with open(file, "rb") as stream:
            text = decode(stream.read(4 * self.limits.max_header_bytes + FIRST_READ))
        _header, start = split(text, complete=True) or ("", 0)
        line = text[start:].strip().partition("\n")[0].lstrip("# ")
        return require_text(shorten(line, FIRST_LINE_LENGTH), N_("The file"))

    def read_header(self, file: str) -> tuple[str, int]:
        """The header, and roughly how many bytes follow it."""
        most = self.limits.max_header_bytes
        with open(file, "rb", buffering=0) as stream:
            raw = stream.read(FIRST_READ)
            size = len(raw) if len(raw) < FIRST_READ else os.fstat(stream.fileno()).st_size
            found = split(decode(raw), complete=len(raw) >= size)
            if not found:
                raw += stream.read(4 * most)
                found = split(decode(raw), complete=len(raw) >= size)
        if not found or len(found[0].encode(errors="replace")) > most:
            cause = N_("The frontmatter is over the limit of {most:,} bytes.").format(most=most)
            raise SkillError(cause, N_("Close it with a --- line, and move long text into the body."))
        if size <= self.limits.max_body_bytes:
            return found[0], 0
        width = {"utf-16": 2, "utf-32": 4}.get(encoding_of(raw), 1)
        return found[0], size // width - len(found[0].encode(errors="replace")) - len("---\n\n---\n\n\n")


def _name_warnings(typed: str, name: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each cause, with its fix. `name` is what is left of the typed one, or of the folder's, once it is made safe."""
    if not typed:
        cause = N_("The frontmatter has no name, so the folder's is used: {name}.").format(name=name)
        yield cause, N_("Add a name: line.")
        return
    if not SPEC_NAME.fullmatch(typed) or typed != typed.lower() or len(typed) > SPEC_NAME_LENGTH:
        fix = N_("Use at most {limit} lower-case letters, digits and single hyphens.").format(limit=SPEC_NAME_LENGTH)
        yield N_("The name {name!r} breaks the Agent Skills spec.").format(name=typed[:80]), fix
    if name != folder:
        cause = N_("The name {name!r} differs from its folder's.").format(name=name[:80])
        yield cause, N_("The spec wants them the same.")


def _folder_name(file: str) -> str:
    return file.rsplit(os.sep, 2)[-2]
