"""Who is in the class, and what each of them handed in."""

from collections import Counter
from dataclasses import dataclass, field

from lessonlib.grading.download import File, Parts
from lessonlib.grading.layouts import Owners, Person
from lessonlib.grading.roster import Enrolled, Roster
from lessonlib.grading.submissions import Submission


@dataclass(eq=False)
class Learner:
    person: Person
    enrolled: Enrolled | None = None
    label: str = ""  # the name, and the id too if the name is shared
    files: dict[File, Parts] = field(default_factory=dict)  # with their paths as the learner had them
    submissions: dict[File, Submission] = field(default_factory=dict)

    @property
    def ids(self) -> tuple[str, ...]:
        """The platform's comes first."""
        return tuple(filter(None, [self.person.id, *(self.enrolled.ids if self.enrolled else ())]))

    def beside(self, notebook: File) -> dict[Parts, File]:
        """The files in and below a notebook's folder, by their paths from there."""
        folder = self.files[notebook][:-1]
        return {own[len(folder) :]: file for file, own in self.files.items() if own[:-1][: len(folder)] == folder}


def find_learners(layout: str, owners: Owners, submissions: dict[File, Submission], roster: Roster) -> list[Learner]:
    people = sorted({person for person, _ in owners.values()})
    enrolled = roster.match(people, layout)
    found = {person: Learner(person, enrolled.get(person)) for person in people}
    for file, (person, own) in owners.items():
        if file.path or file.problem:
            found[person].files[file] = own
        if file in submissions:
            found[person].submissions[file] = submissions[file]
    absent = [each for each in roster.people if each not in enrolled.values()]
    learners = [*found.values(), *(Learner(Person(each.name), each) for each in absent)]
    sharing, taken = Counter(learner.person.name for learner in learners), Counter[str]()
    for learner in learners:
        name, id = learner.person.name, "".join(learner.ids[:1])
        label = f"{name} ({id})" if name and id and sharing[name] > 1 else name or id
        taken[label] += 1
        learner.label = label if taken[label] == 1 else f"{label} #{taken[label]}"
    return sorted(learners, key=lambda learner: learner.label)
