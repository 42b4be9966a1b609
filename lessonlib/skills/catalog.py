"""The skills that a scan found. Bodies and reference files stay on disk until they are asked for."""

import difflib
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.harness_text import defuse
from lessonlib.skills.header import Limits, SkillError, read_text, split, too_large

MAX_LISTED_FILES = 100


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
        _header, body = split(read_text(skill.path, what, self.limits))
        return self._within_limit(body, what)

    def references(self, name: str) -> list[str]:
        """The other files in the skill's folder, but for hidden files, links and those of other skills."""
        return sorted(islice(_files_beside(self._find(name).path), MAX_LISTED_FILES))

    def read_reference(self, name: str, file: str) -> str:
        """One of the files that `references` lists, and no other."""
        listed, tidy = self.references(name), posixpath.normpath(file)
        if tidy not in listed:
            cause = N_("{file} is not a reference file of {name}.").format(file=file, name=name)
            raise SkillError(cause, N_("Its files are: {listed}.").format(listed=", ".join(listed) or N_("none")))
        return self._within_limit(read_text(self._find(name).path.parent / tidy, file, self.limits), file)

    def _find(self, name: str) -> Skill:
        if name in self.skills:
            return self.skills[name]
        for problem in self.problems:
            if not problem.warning and Path(problem.path).parent.name == name:
                cause = N_("The skill {name} could not be read. {cause}").format(name=name, cause=problem.cause)
                raise SkillError(cause, problem.fix)
        names = [skill.name for skill in self.offered]
        near = names if len(names) <= 10 else difflib.get_close_matches(str(name), names, cutoff=0.4)
        fix = N_("Try: {choices}.").format(choices=", ".join(near) or N_("a name in the catalog"))
        raise SkillError(N_("There is no skill named {name!r}.").format(name=name), fix)

    def _within_limit(self, text: str, what: str) -> str:
        if len(text.encode()) > self.limits.max_body_bytes:
            raise too_large(what, self.limits)
        return text


def _files_beside(skill_file: Path) -> Iterator[str]:
    for folder, subfolders, files in os.walk(skill_file.parent):
        if Path(folder) != skill_file.parent and "skill.md" in map(str.lower, files):
            subfolders.clear()  # it is another skill's
            continue
        subfolders[:] = sorted(filter(_is_content, subfolders))
        for name in sorted(filter(_is_content, files)):
            path = Path(folder, name)
            if path != skill_file and os.path.isfile(path) and not path.is_symlink():
                yield path.relative_to(skill_file.parent).as_posix().encode(errors="replace").decode()


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name not in ("node_modules", "__pycache__")
