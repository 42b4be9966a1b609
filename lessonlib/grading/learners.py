"""Who is in the class, and what each of them handed in."""

from collections import Counter
from dataclasses import dataclass

from lessonlib.grading.download import File
from lessonlib.grading.layouts import Owners, Person
from lessonlib.grading.roster import Enrolled, Roster, spellings


@dataclass(eq=False)
class Learner:
    person: Person
    files: list[File]
    enrolled: Enrolled | None = None
    label: str = ""  # the name, and the id too if the name is shared

    @property
    def ids(self) -> tuple[str, ...]:
        """The platform's comes first."""
        return tuple(filter(None, [self.person.id, *(self.enrolled.ids if self.enrolled else ())]))

    def is_called(self, name: str) -> bool:
        on_roster = self.enrolled.name if self.enrolled else ""
        return bool(spellings(name) & (spellings(self.person.name) | spellings(on_roster)))


def find_learners(layout: str, owners: Owners, roster: Roster) -> list[Learner]:
    owners = {
        person: owners[person] for person in owners if layout != "Canvas" or person.id not in roster.test_students
    }
    matched = roster.match(list(owners), layout)
    learners = []
    for person, files in owners.items():
        learners.append(Learner(person, [file for file in files if file.path or file.problem], matched.get(person)))
    not_absent = roster.incomplete | set(matched.values())
    learners += [Learner(Person(each.name), [], each) for each in roster.people if each not in not_absent]
    sharing, taken = Counter(learner.person.name for learner in learners), Counter[str]()
    for learner in learners:
        name, id = learner.person.name, next(iter(learner.ids), "")
        label = f"{name} ({id})" if name and id and sharing[name] > 1 else name or id
        taken[label] += 1
        learner.label = label if taken[label] == 1 else f"{label} #{taken[label]}"
    return sorted(learners, key=lambda learner: learner.label)
