"""The one rule for an update: take the new lesson, carry each answer over by its exercise, and put each of the
learner's own cells after the nearest cell that remains, or after what has replaced the cell above it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import quote
from uuid import uuid4

from lessonlib.i18n import _, join_sentences
from lessonlib.learner.exercise_cells import ANSWER_ID, exercise_cell_id, scoped
from lessonlib.learner.notebook_files import cell_fingerprint, fingerprints, stamp_of
from lessonlib.messages.json_values import Json, digest

DEFINITION = re.compile(r"^(?:(?:async )?def |class |(?=\w+ *[=:]))(\w+)", re.M)
TOP, END = "the top", "the end"  # no cell's id has a space
RESULTS = ("outputs", "execution_count")
CellsById = dict[str, list[Json]]


@dataclass
class Saved:
    """A cell of the learner's notebook."""

    cell: Json
    is_typed: bool  # its text is not the lesson's
    origin: str = ""  # the id of the lesson's cell that it began as. Empty if the learner added it
    place: str = ""  # the id of the cell that it stands for in the new lesson, if any

    @property
    def is_answer(self) -> bool:
        return self.is_typed and bool(ANSWER_ID.fullmatch(self.place or self.origin))


def merge(old: Json, new: Json, backup: str) -> bool:
    """Put the learner's work into `new`. Returns whether an edit of theirs is now only in the backup."""
    before, now = stamp_of(old), stamp_of(new)
    given = before.given or _given_by_release_1(old, new)
    saved = _identified(old["cells"], given, now.given)
    _follow_names(saved, {cell["id"]: cell for cell in new["cells"] if ANSWER_ID.fullmatch(cell["id"])}, given)
    placed = {each.place: each for each in saved if each.place}
    above, below = _own_cells(saved)
    has_edits = any(each.origin and each.is_typed and not each.is_answer for each in saved)
    notice = _notice(backup, has_edits)
    notes, cells = [notice], [notice, *below[TOP]]
    for cell in new["cells"]:
        id, theirs = cell["id"], placed.get(cell["id"])
        cells += above[id]
        # A version is the fingerprint of the English, so it outlasts a change of language.
        is_unchanged = id in now.versions and (before.versions or given).get(id) == now.versions[id]
        if theirs and theirs.is_answer:
            if not is_unchanged and given.get(id) not in (None, "", now.given[id]):
                notes.append(_new_start(cell))
                cells.append(notes[-1])
            cell = theirs.cell | {"id": id}
        elif theirs and ((is_unchanged and not theirs.is_typed) or _run_alike(theirs.cell, cell)):
            cell.update({key: theirs.cell[key] for key in RESULTS if key in theirs.cell and key in cell})
        cells += [cell, *below[id]]
    new["cells"] = cells + above[END]
    stamp = new["metadata"]["lessonlib"] | {"given": now.given | fingerprints(notes)}  # the next update drops the notes
    new["metadata"] = new["metadata"] | old["metadata"] | {"lessonlib": stamp}
    _give_free_ids([cell for cells in (*above.values(), *below.values()) for cell in cells], {*given, *stamp["given"]})
    return has_edits


def _run_alike(one: Json, other: Json) -> bool:
    return scoped(one["source"]) == scoped(other["source"])


def _given_by_release_1(old: Json, new: Json) -> Json:
    """It wrote no fingerprints, but its ids tell the lesson's cells. An empty one stands for an unknown text."""
    given = {cell["id"]: "" for cell in new["cells"] if ANSWER_ID.fullmatch(cell["id"])}
    for cell in old["cells"]:
        if re.fullmatch(r"[0-9a-f]{12}|(?:check|pointer|answer\d*)-.+", id := cell.get("id", "")):
            is_as_given = any(digest(cell["source"], str(twins))[:12] == id for twins in range(20))
            is_as_given |= id.startswith("check-") or cell["source"].startswith("<details>")
            given.setdefault(id, cell_fingerprint(cell) if is_as_given else "")
    return given


def _identified(cells: list[Json], given: Json, now: Json) -> list[Saved]:
    """Ids decide. Where cut and paste or another editor has lost one, the same text or the same check does."""
    lessons_texts = {*given.values(), *now.values()}
    saved = [Saved(cell, is_typed=cell_fingerprint(cell) not in lessons_texts) for cell in cells]
    unclaimed = list(given | now)

    def claim(each: Saved, ids: list[str]) -> None:
        if id := next((id for id in ids if id in unclaimed), ""):
            each.origin, each.place = id, id if id in now else ""
            unclaimed.remove(id)

    for each in saved:
        claim(each, [each.cell.get("id", "")])
    for each in (each for each in saved if not each.origin):
        text = cell_fingerprint(each.cell)
        claim(each, [id for id in unclaimed if text in (given.get(id), now.get(id))] + [exercise_cell_id(each.cell)])
    return saved


def _follow_names(saved: list[Saved], stubs: dict[str, Json], given: Json) -> None:
    """Renamed exercises take the loose answers with their names, in order. Of cells that lost their ids, the last."""
    settled = {each.place for each in saved if each.place in stubs and _share_a_name(each.cell, stubs[each.place])}
    lost = given.keys() - {each.origin for each in saved}
    for id, stub in stubs.items():
        loose = [each for each in saved if each.place not in settled and _share_a_name(each.cell, stub)]
        found = [each for each in reversed(loose) if each.is_typed and id in lost]
        answers = [each for each in loose if ANSWER_ID.fullmatch(each.place or each.origin)]  # typed or not
        takers = {other for other in stubs for each in answers if _share_a_name(each.cell, stubs[other])} - settled
        found += answers if len(answers) == len(takers) else []  # if one came or went, nothing says which
        if found and id not in settled:
            for displaced in (each for each in saved if each.place == id):
                displaced.place = ""
            found[0].place = id
            settled.add(id)


def _share_a_name(cell: Json, stub: Json) -> bool:
    names = {*DEFINITION.findall(cell["source"])} & {*DEFINITION.findall(stub["source"])}
    return cell["cell_type"] == "code" and bool(names)


def _own_cells(saved: list[Saved]) -> tuple[CellsById, CellsById]:
    """Those that go above each of the lesson's cells, and those that go below. An answer with no exercise is one."""
    above: CellsById = defaultdict(list)
    below: CellsById = defaultdict(list)
    waiting: list[Json] = []  # they followed a cell that is gone
    destination = below[TOP]
    for each in saved:
        if each.place:
            above[each.place], waiting, destination = waiting, [], below[each.place]
        elif each.origin and not each.is_answer:
            destination = waiting
        else:
            destination.append(each.cell)
    above[END] = waiting
    return above, below


def _give_free_ids(cells: list[Json], taken: set[str]) -> None:
    """Ids are unique, and one of the lesson's would pass a learner's cell off as given."""
    for cell in cells:
        if not cell.get("id") or cell["id"] in taken:
            cell["id"] = f"own-{uuid4().hex[:12]}"
        taken.add(cell["id"])


def _notice(backup: str, has_edits: bool) -> Json:
    words = _(
        "**This lesson has been updated, with your answers and your own cells carried over.** Choose **Run > Run All"
        " Cells** to bring the outputs up to date. The notebook as you left it is in [{backup}]({link})."
    )
    edits = _("Your edits to the lesson's own cells are only in that backup.") if has_edits else ""
    return _note("update-notice", join_sentences(words.format(backup=backup, link=quote(backup)), edits))


def _new_start(stub: Json) -> Json:
    words = _("✎ **This exercise now starts from the code shown here.** Your answer is in the next cell. Compare them.")
    return _note(f"new-{stub['id']}", f"{words}\n\n````python\n{stub['source']}\n````")


def _note(id: str, text: str) -> Json:
    quoted = "\n".join(f"> {row}".rstrip() for row in text.split("\n"))
    return {"cell_type": "markdown", "id": id, "metadata": {}, "source": quoted}
