"""The one rule for an update: take the new lesson, carry each answer over by its exercise, and put each of the
learner's own cells after the nearest cell that remains, or after what has replaced the cell above it."""

import re
from collections import defaultdict
from urllib.parse import quote

from lessonlib.i18n import _, join_sentences
from lessonlib.learner.cells import exercise_cell_id, fingerprint, fingerprints, our_metadata, scoped, text_of
from lessonlib.messages.json_values import Json, as_dict, digest

ANSWER_ID = re.compile(r"answer\d*-.+")
DEFINITION = re.compile(r"^(?:(?:async )?def |class |(?=\w+ *[=:]))(\w+)", re.M)
TOP, END = "the top", "the end"  # no cell's id has a space
RESULTS = ("outputs", "execution_count")
Stamp = dict[str, str]  # the fingerprint of each cell as it was given, by its id


def merge(old: Json, new: Json, backup: str) -> tuple[Json, bool]:
    """The new lesson with the learner's work in it, and whether an edit of theirs is now only in the backup."""
    given = as_dict(our_metadata(old).get("given")) or _stamp_of_release_1(old, new)
    slots = {cell["id"]: cell for cell in new["cells"]}
    origins = _origins(old["cells"], given, slots)
    theirs = {id: cell for cell, id in zip(old["cells"], origins, strict=True) if id}
    typed = {
        id for id, cell in theirs.items() if _fingerprint(cell) not in [*given.values(), _fingerprint(slots.get(id))]
    }
    answers = set(filter(ANSWER_ID.fullmatch, typed))
    # A version is the fingerprint of the English, so it outlasts a change of language.
    versions = as_dict(our_metadata(old).get("versions")) or given
    unchanged = {id for id, now in as_dict(our_metadata(new).get("versions")).items() if versions.get(id) == now}
    above, below = _places(old["cells"], origins, answers, slots, given)
    notes = [_notice(backup, typed != answers)]
    cells = [notes[0], *below[TOP]]
    for id, cell in slots.items():
        cells += above[id]
        if id in answers:
            if id not in unchanged and given.get(id) not in (None, "", _fingerprint(cell)):
                notes.append(_new_start(cell))
                cells.append(notes[-1])
            cell = theirs[id] | {"id": id}
        elif id in theirs and (id in unchanged - typed or scoped(text_of(theirs[id])) == scoped(text_of(cell))):
            cell = cell | {key: theirs[id][key] for key in RESULTS if key in theirs[id] and key in cell}
        cells += [cell, *below[id]]
    stamp = our_metadata(new)["given"] | fingerprints(notes)  # with the notes, so that the next update drops them
    metadata = new["metadata"] | as_dict(old.get("metadata")) | {"lessonlib": our_metadata(new) | {"given": stamp}}
    return new | {"cells": _with_unique_ids(cells + above[END]), "metadata": metadata}, typed != answers


def _places(cells: list[Json], origins: list[str], answers: set[str], slots: Json, given: Stamp) -> tuple[Json, Json]:
    """The learner's own cells that go above each of the lesson's, and those that go below it."""
    above: dict[str, list[Json]] = defaultdict(list)
    below: dict[str, list[Json]] = defaultdict(list)
    waiting: list[Json] = []  # they followed a cell that is gone
    place = below[TOP]
    for cell, id in zip(cells, origins, strict=True):
        if id in slots:
            above[id], waiting, place = waiting, [], below[id]
        elif id and id not in answers:
            place = waiting
        else:  # it gives up an id that would pass it off as the lesson's
            place.append(cell if cell.get("id") and cell["id"] not in given | slots else cell | {"id": "own"})
    above[END] = waiting
    return above, below


def _fingerprint(cell: Json | None) -> str:
    return fingerprint(text_of(cell), cell["cell_type"]) if cell else ""


def _stamp_of_release_1(old: Json, new: Json) -> Stamp:
    """It wrote none, but its ids tell the lesson's cells. An empty fingerprint stands for an unknown text."""
    given = {cell["id"]: "" for cell in new["cells"] if ANSWER_ID.fullmatch(cell["id"])}
    for cell in old["cells"]:
        id, text = cell.get("id", ""), text_of(cell)
        if re.fullmatch(r"[0-9a-f]{12}|(?:check|pointer|answer\d*)-.+", id):
            is_as_given = any(digest(text, str(twins))[:12] == id for twins in range(20))
            is_as_given |= id.startswith("check-") or text.startswith("<details>")
            given.setdefault(id, _fingerprint(cell) if is_as_given else "")
    return given


def _origins(cells: list[Json], given: Stamp, slots: dict[str, Json]) -> list[str]:
    """For each cell, the id of the lesson's cell that it stands for, or nothing if the learner added it.

    Ids decide. Where cut and paste or another editor has lost one, the same text or the same check does.
    """
    now = fingerprints(list(slots.values()))
    origins = [""] * len(cells)
    for number, cell in enumerate(cells):
        if cell.get("id") in given | now and cell["id"] not in origins:
            origins[number] = cell["id"]
    for number, cell in enumerate(cells):
        mark = _fingerprint(cell)
        twins = [id for id in given | now if mark in (given.get(id), now.get(id)) or id == exercise_cell_id(cell)]
        origins[number] = origins[number] or next((id for id in twins if id not in origins), "")
        if not origins[number] and mark in given.values() and mark not in now.values():
            origins[number] = "outdated"  # a copy of a cell that has changed would undo the change
    for id in filter(ANSWER_ID.fullmatch, slots):
        _follow_names(id, _names(slots[id]), cells, origins, given, slots)
    return origins


def _follow_names(id: str, names: set[str], cells: list[Json], origins: list[str], given: Stamp, slots: Json) -> None:
    """If an exercise is renamed, or its answer has lost its id, the answer is the last cell to define its names."""
    is_lost = id in given and id not in origins
    found = []
    for number, (cell, origin) in enumerate(zip(cells, origins, strict=True)):
        is_answer = bool(ANSWER_ID.fullmatch(origin))
        is_in_place = is_answer and origin in slots and bool(_names(cell) & _names(slots[origin]))
        if origin == id and is_in_place:
            return
        if (is_answer or is_lost) and not is_in_place and _names(cell) & names:
            found += [number] if _fingerprint(cell) not in given.values() else []
    if found:
        origins[:] = [f"{id} displaced" if origin == id else origin for origin in origins]
        origins[found[-1]] = id


def _names(cell: Json) -> set[str]:
    return set(DEFINITION.findall(text_of(cell))) if cell["cell_type"] == "code" else set()


def _with_unique_ids(cells: list[Json]) -> list[Json]:
    taken = {"own"}
    for cell in cells:
        while cell["id"] in taken:
            cell["id"] = f"own-{digest(cell['id'], text_of(cell))[:12]}"
        taken.add(cell["id"])
    return cells


def _notice(backup: str, has_edits: bool) -> Json:
    words = _(
        "**This lesson has been updated, with your answers and your own cells carried over.** Choose **Run > Run All"
        " Cells** to bring the outputs up to date. The notebook as you left it is in [{backup}]({link})."
    )
    edits = _("Your edits to the lesson's own cells are only in that backup.") if has_edits else ""
    return _note("update-notice", join_sentences(words.format(backup=backup, link=quote(backup)), edits))


def _new_start(stub: Json) -> Json:
    words = _("✎ **This exercise now starts from the code shown here.** Your answer is in the next cell. Compare them.")
    return _note(f"new-{stub['id']}", f"{words}\n\n````python\n{text_of(stub)}\n````")


def _note(id: str, text: str) -> Json:
    quoted = "\n".join(f"> {row}".rstrip() for row in text.split("\n"))
    return {"cell_type": "markdown", "id": id, "metadata": {}, "source": quoted.splitlines(keepends=True)}
