"""Carry a learner's work into another edition of a lesson. Every cell that they added or edited is in the result."""

import re
from collections import defaultdict
from itertools import combinations
from urllib.parse import quote

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.learner.matching import (
    ANSWER_ID,
    TEXT_ID,
    Doubt,
    Own,
    defined_names,
    grew_from,
    infer_stamp,
    match,
    with_lost_ids,
)
from lessonlib.learner.stamps import Stamp, fingerprint, language_of, lesson_of, our_metadata, stamp_of, text_of
from lessonlib.messages.json_values import Json, as_dict, digest

NOTICE_ID = "update-notice"
NOTICE = N_(
    "**This lesson has been updated, and your work is carried over.** Choose **Run > Run All Cells** to bring the"
    " outputs and checks up to date. The notebook as you left it is in [{backup}]({link}). You may delete this note."
)
LOOK_BELOW = N_("Where the update met a cell of yours, a note that starts with ✎ says so.")
CHECKS_REPLACED = N_("The checks are the new ones. If you had typed in a check, that is only in the backup.")
NEW_START = N_(
    "✎ **This exercise now starts from the code shown here.** Your answer is in the next cell. Compare them."
)
SET_ASIDE = N_(
    "✎ **The next cell is yours, from a part of the lesson that has changed or gone.** It is kept as raw text, and does"
    " not run. To run it, click beside it and press **Y**."
)
STILL_THERE = N_("✎ **The next cell is yours, from a part of the lesson that has changed or gone.**")


def merge(notebook: Json, new: Json, given: Stamp, backup: str) -> Json:
    """`new` is stamped. `given` is how `notebook` was handed over, or empty where that is not known."""
    if lesson_of(notebook) not in ("", lesson_of(new)) or not all("id" in cell for cell in new["cells"]):
        raise Doubt("unrecognised")
    if not given:
        notebook = with_lost_ids(notebook, new)
    layout = _Layout(notebook, new, given or infer_stamp(notebook, new))
    words = [_(NOTICE).format(backup=backup, link=quote(backup))]
    if layout.has_notes:
        words.append(_(LOOK_BELOW))
    if not given:
        words.append(_(CHECKS_REPLACED))
    notice = _note(join_sentences(*words)) | {"id": NOTICE_ID}
    # The notice counts as given, so that the next update replaces it.
    ours = our_metadata(new) | {"given": stamp_of(new) | {NOTICE_ID: fingerprint(notice)}}
    metadata = new["metadata"] | as_dict(notebook.get("metadata")) | {"lessonlib": ours}
    return new | {"cells": _with_ids([notice, *layout.cells]), "metadata": metadata}


class _Layout:
    """The new edition's cells in their order, with the learner's before, after or in place of each."""

    def __init__(self, notebook: Json, new: Json, given: Stamp) -> None:
        self._given = given
        self._changes_language = language_of(notebook) != language_of(new)
        self._own = match(notebook, given, new)
        self._slots = {cell["id"]: cell for cell in new["cells"]}
        self._outdated = set(given.values()) - set(map(fingerprint, new["cells"]))
        self._lessons_names = set().union(*map(defined_names, new["cells"]))
        self._placed: dict[Own, Json] = {}
        self.has_notes = False
        self.cells = self._arrange()
        self._require_the_same_order()

    def _arrange(self) -> list[Json]:
        before: dict[str, list[Json]] = defaultdict(list)
        after: dict[str, list[Json]] = defaultdict(list)
        cells: list[Json] = []
        waiting: list[Json] = []  # they followed code that is gone, so they go after whatever has replaced it
        place = cells
        for own in self._own:
            if own.successor:
                before[own.successor] += waiting + self._succeed(own)
                waiting, place = [], after[own.successor]
            elif not own.began_as and fingerprint(own.cell) in self._outdated:  # a copy of a cell that has changed
                place += self._set_aside(own)
            elif not own.began_as:
                place.append(self._place(own, id=""))
            else:
                if own.is_code:
                    place = waiting
                if own.is_typed:
                    place += self._set_aside(own)
        for id, cell in self._slots.items():
            cells += [*before[id], cell, *after[id]]
        return cells + waiting

    def _place(self, own: Own, id: str) -> Json:
        """A cell of the learner's gives up an id that would pass it off as one of the lesson's."""
        old_id = own.cell.get("id", "")
        is_free = old_id not in self._given and old_id not in self._slots and old_id != NOTICE_ID
        self._placed[own] = own.cell | {"id": id or (old_id if is_free else "")}
        return self._placed[own]

    def _succeed(self, own: Own) -> list[Json]:
        """Settle whose cell fills the successor's slot. Returns what must stand above it."""
        new = self._slots[own.successor]
        is_unchanged = fingerprint(new) in (self._given.get(own.began_as or own.successor), fingerprint(own.cell))
        is_answer = own.is_typed and ANSWER_ID.fullmatch(own.successor)
        if self._changes_language and own.is_typed and own.began_as == own.successor:
            # An id that comes from the English text shows that only the language differs.
            is_unchanged |= bool(TEXT_ID.fullmatch(own.successor) or (is_answer and grew_from(own.cell, new)))
        if not is_unchanged and not is_answer:
            return self._set_aside(own) if own.is_typed else []
        self._slots[own.successor] = self._place(own, own.successor)
        if is_unchanged:
            return []
        self.has_notes = True
        return [_note(f"{_(NEW_START)}\n\n````python\n{text_of(new)}\n````")]

    def _set_aside(self, own: Own) -> list[Json]:
        """Old code would undo the update, so it runs only if the learner's other cells need a name from it."""
        self.has_notes = True
        its_names = defined_names(own.cell) - self._lessons_names
        others = [other for other in self._own if other.is_typed and other.is_code and other is not own]
        if not own.is_code or any(its_names & _words(other) for other in others):
            return [_note(_(STILL_THERE)), self._place(own, id="")]
        return [_note(_(SET_ASIDE)), {"cell_type": "raw", "id": "", "metadata": {}, "source": own.cell["source"]}]

    def _require_the_same_order(self) -> None:
        position = {id(cell): number for number, cell in enumerate(self.cells)}
        running = [own for own in self._placed if own.is_typed and own.is_code]
        for first, second in combinations(running, 2):
            is_swapped = position[id(self._placed[first])] > position[id(self._placed[second])]
            if is_swapped and defined_names(first.cell) & _words(second):
                raise Doubt("order")


def _words(own: Own) -> set[str]:
    return set(re.findall(r"\w+", text_of(own.cell)))


def _note(text: str) -> Json:
    quoted = "\n".join(f"> {row}".rstrip() for row in text.split("\n"))
    return {"cell_type": "markdown", "id": "", "metadata": {}, "source": quoted.splitlines(keepends=True)}


def _with_ids(cells: list[Json]) -> list[Json]:
    taken = {""}
    for cell in cells:
        while cell["id"] in taken:
            cell["id"] = f"own-{digest(cell['id'], text_of(cell))[:12]}"
        taken.add(cell["id"])
    return cells
