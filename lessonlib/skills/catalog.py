"""The skills that a scan found. Bodies and reference files stay on disk until they are asked for."""

import difflib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.harness_text import defuse
from lessonlib.skills.header import Limits, SkillError, decode, require_text, split

MAX_LISTED_FILES = 100
WIDEST_CHARACTER = 4  # bytes, in UTF-32


@dataclass(frozen=True)
class Problem:
    path: str  # from the scanned folder's own name down
    cause: str  # in English, like the fix, because a loader may send both to the model
    fix: str
    warning: bool = False  # a warning leaves the skill in the catalog

    def __str__(self) -> str:
        return _("{place}: {problem}").format(place=self.path, problem=self.advice)

    @property
    def advice(self) -> str:
        return join_sentences(_(self.cause), _(self.fix))


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    file: str = field(repr=False)
    place: str = field(repr=False)  # the path as problems show it
    manual_only: bool = False  # disable-model-invocation: true

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def line(self) -> str:
        """The catalog entry. Always one line, so a description cannot forge a second entry."""
        return f"- {self.name}: {defuse(' '.join(self.description.split()))}"


@dataclass(frozen=True, repr=False)
class Catalog:
    skills: dict[str, Skill]
    problems: list[Problem]
    limits: Limits = Limits()
    edited_bodies: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        names = ", ".join(self.skills) or _("no skills")
        return "\n".join([f"<Catalog: {names}>", *map(str, self.problems)])

    @property
    def offered(self) -> list[Skill]:
        """The skills that the model may be told about."""
        return [skill for skill in self.skills.values() if not skill.manual_only]

    def only(self, *names: str) -> "Catalog":
        """A catalog of just these skills."""
        try:
            return replace(self, skills={name: self._find(name) for name in names}, problems=[])
        except SkillError as error:
            error.add_note(_("To put a skill of the course back as it was, run: !lessonlib reset ITS-NAME"))
            raise

    def edit(self, name: str, *, description: str | None = None, body: str | None = None) -> "Catalog":
        """A catalog in which one skill reads differently. No file changes."""
        skill = self._find(name)
        skills, bodies = dict(self.skills), dict(self.edited_bodies)
        if description is not None:
            skills[name] = replace(skill, description=description)
        if body is not None:
            bodies[name] = body
        return replace(self, skills=skills, edited_bodies=bodies)

    def load(self, name: str) -> str:
        """The skill's body, read from disk now. Too large a body is refused whole, never cut."""
        skill, what = self._find(name), N_("The body of {name}").format(name=name)
        if name in self.edited_bodies:
            return self._within_limit(self.edited_bodies[name], what)
        text = self._read(skill.path, what)
        _header, start = split(text, complete=True) or ("", 0)
        return self._within_limit(require_text(text[start:], what).strip(), what)

    def references(self, name: str) -> list[str]:
        """The other files in the skill's folder."""
        skill = self._find(name)
        return sorted(islice(self._files_beside(skill.path), MAX_LISTED_FILES))

    def read_reference(self, name: str, file: str) -> str:
        folder = self._find(name).path.parent
        if not _is_inside(folder / file, folder):
            listed = ", ".join(self.references(name)) or N_("none")
            raise SkillError(
                N_("{file} is not a file inside the folder of {name}.").format(file=file, name=name),
                N_("Its files are: {listed}.").format(listed=listed),
            )
        return self._within_limit(require_text(self._read(folder / file, file), file), file)

    def _find(self, name: str) -> Skill:
        if name not in self.skills:
            for problem in self.problems:
                if not problem.warning and Path(problem.path).parent.name == name:
                    raise SkillError(
                        N_("The skill {name} could not be read. {cause}").format(name=name, cause=problem.cause),
                        problem.fix,
                    )
            names = [skill.name for skill in self.offered]
            near = names if len(names) <= 10 else difflib.get_close_matches(str(name), names, cutoff=0.4)
            choices = ", ".join(near) or N_("a name in the catalog")
            raise SkillError(
                N_("There is no skill named {name!r}.").format(name=name), N_("Try: {choices}.").format(choices=choices)
            )
        return self.skills[name]

    def _read(self, path: Path, what: str) -> str:
        most = (self.limits.max_body_bytes + self.limits.max_header_bytes) * WIDEST_CHARACTER
        try:
            with path.open("rb") as file:
                raw = file.read(most + 1)
        except OSError as error:
            raise SkillError(
                N_("{what} cannot be read: {why}.").format(what=what, why=error.strerror),
                N_("Restore the file, and scan again."),
            ) from None
        if len(raw) > most:
            raise too_large(what, self.limits)
        return decode(raw)

    def _within_limit(self, text: str, what: str) -> str:
        if len(text.encode()) > self.limits.max_body_bytes:
            raise too_large(what, self.limits)
        return text

    @staticmethod
    def _files_beside(skill_file: Path) -> Iterator[str]:
        for folder, subfolders, files in os.walk(skill_file.parent):
            if Path(folder) != skill_file.parent and "skill.md" in map(str.lower, files):
                subfolders.clear()  # it is another skill's
                continue
            subfolders[:] = sorted(filter(_is_content, subfolders))
            for name in sorted(filter(_is_content, files)):
                path = Path(folder, name)
                if path != skill_file and _is_inside(path, skill_file.parent):
                    yield os.fsencode(path.relative_to(skill_file.parent).as_posix()).decode(errors="replace")


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name not in ("node_modules", "__pycache__")


def _is_inside(path: Path, folder: Path) -> bool:
    return os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def too_large(what: str, limits: Limits) -> SkillError:
    cause = N_("{what} is over the limit of {limit:,} bytes, so it is refused whole.").format(
        what=what, limit=limits.max_body_bytes
    )
    return SkillError(cause, N_("Split it: keep the steps in SKILL.md, and move the rest into reference files."))
