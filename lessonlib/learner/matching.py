"""Tell what each cell of a learner's notebook began as, and which cell of another edition takes its place."""

import re
import symtable
import warnings
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from lessonlib.learner.cells import CHECK_NAME
from lessonlib.learner.stamps import Stamp, fingerprint, fingerprints, text_of
from lessonlib.messages.json_values import Json, digest

ANSWER_ID = re.compile(r"answer\d*-.+")
TEXT_ID = re.compile(r"[0-9a-f]{12}")
FOLDED_HINT = re.compile(r"<details><summary>Hint</summary>\n\n(.*)\n\n</details>", re.S)
PLACEHOLDER = re.compile(r"#.*|raise NotImplementedError|\w+ = \.\.\.|")
MOST_TWINS = 20  # cells of one lesson with the same text
Cause = Literal["unreadable", "unrecognised", "several answers", "order"]


class Doubt(Exception):
    """A merge could change what the learner's work means."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


@dataclass(eq=False)
class Own:
    cell: Json
    began_as: str  # the id of a cell of the lesson; empty for a cell that the learner added
    is_typed: bool  # added or edited
    successor: str = ""  # the id of the cell that takes its place

    @property
    def is_code(self) -> bool:
        return self.cell["cell_type"] == "code"


def defined_names(cell: Json) -> set[str]:
    if cell["cell_type"] != "code":
        return set()
    try:
        with warnings.catch_warnings(action="ignore"):
            symbols = symtable.symtable(text_of(cell), "cell", "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError):  # half written, or with a magic
        return set(re.findall(r"^(?:def |class |(?:from \S+ )?import |(?=\w+ *=))(\w+)", text_of(cell), re.M))
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def with_lost_ids(notebook: Json, new: Json) -> Json:
    """For a notebook whose editor dropped the stamp and the ids: the lesson's cells get an id back, by their text."""
    now = fingerprints(new)
    unknown = [cell for cell in notebook["cells"] if not _is_lessons_id(cell.get("id", ""), now)]
    with_id = len(notebook["cells"]) - len(unknown)
    if with_id > sum(fingerprint(cell) in now.values() for cell in unknown):
        return notebook
    taken = {cell.get("id") for cell in notebook["cells"]}
    free = {cell["id"]: cell for cell in new["cells"] if cell["id"] not in taken}
    stubs = [free.pop(key) for key in list(free) if ANSWER_ID.fullmatch(key)]
    asked = set().union(*map(defined_names, stubs))
    found = {}
    for cell in unknown:
        text = fingerprint(cell)
        if twin := next((key for key in free if now[key] == text), None):
            found[id(cell)] = free.pop(twin)["id"]
    if 2 * (with_id + len(found)) < len(now) - len(stubs):
        raise Doubt("unrecognised")
    for cell in unknown:
        if id(cell) in found or defined_names(cell) & asked:
            continue
        checked = CHECK_NAME.search(text_of(cell))
        if checked and f"check-{checked[1]}" in free:
            found[id(cell)] = free.pop(f"check-{checked[1]}")["id"]
        elif _most_alike(cell, free) or any(defined_names(cell) & defined_names(each) for each in free.values()):
            found[id(cell)] = fingerprint(cell)  # like the id of an older given cell, so it cannot undo the update
    cells = [cell | {"id": found[id(cell)]} if id(cell) in found else cell for cell in notebook["cells"]]
    return notebook | {"cells": cells}


def _is_lessons_id(id: str, now: Stamp) -> bool:
    return id in now or id.startswith(("check-", "pointer-")) or bool(ANSWER_ID.fullmatch(id) or TEXT_ID.fullmatch(id))


def infer_stamp(notebook: Json, new: Json) -> Stamp:
    """For a notebook without a stamp, as release 1 made them. An empty fingerprint stands for an unknown text."""
    now = fingerprints(new)
    stubs = {cell["id"]: cell for cell in new["cells"] if ANSWER_ID.fullmatch(cell.get("id", ""))}
    given = {id: now[id] for id in stubs}
    for cell in notebook["cells"]:
        id = cell.get("id", "")
        if ANSWER_ID.fullmatch(id):
            given[id] = now[id] if id in stubs and grew_from(cell, stubs[id]) else ""
        elif id.startswith(("check-", "pointer-")) or _hashes_to_its_id(cell):
            given[id] = fingerprint(cell)
        elif id in now or TEXT_ID.fullmatch(id):
            given.setdefault(id, now.get(id, ""))
    return given


def _hashes_to_its_id(cell: Json) -> bool:
    texts = [text_of(cell)]
    if hint := FOLDED_HINT.fullmatch(texts[0]):
        texts += [f"Hint: {hint[1]}", f"Hint: {hint[1][:1].lower()}{hint[1][1:]}"]
    return any(digest(text, str(twins))[:12] == cell.get("id") for text in texts for twins in range(MOST_TWINS))


def grew_from(answer: Json, stub: Json) -> bool:
    rows = [row.strip() for row in text_of(stub).split("\n")]
    return all(row in text_of(answer) for row in rows if not PLACEHOLDER.fullmatch(row))


def match(notebook: Json, given: Stamp, new: Json) -> list[Own]:
    cells = _origins(notebook, given)
    if not any(own.began_as for own in cells):
        raise Doubt("unrecognised")
    free = {cell["id"]: cell for cell in new["cells"]}
    stubs = {id: free.pop(id) for id in list(free) if ANSWER_ID.fullmatch(id)}
    _match_answers(cells, given, stubs)
    others = [own for own in cells if own.began_as and not ANSWER_ID.fullmatch(own.began_as)]
    for own in others:
        if free.pop(own.began_as, None):
            own.successor = own.began_as
    for own in others:
        if not own.successor:
            own.successor = _most_alike(own.cell, free)
            free.pop(own.successor, None)
    return cells


def _origins(notebook: Json, given: Stamp) -> list[Own]:
    """By id, and for a cell that lost its id to cut and paste or to another editor, by text."""
    unclaimed = dict(given)
    cells = []
    for cell in notebook["cells"]:
        if cell.get("id") in unclaimed:
            cells.append(Own(cell, cell["id"], fingerprint(cell) != unclaimed.pop(cell["id"])))
        else:
            cells.append(Own(cell, "", True))
    for own in [own for own in cells if not own.began_as]:
        text = fingerprint(own.cell)
        if twin := next((id for id in unclaimed if unclaimed[id] == text), None):
            own.began_as, own.is_typed = twin, False
            del unclaimed[twin]
    return cells


def _match_answers(cells: list[Own], given: Stamp, stubs: dict[str, Json]) -> None:
    """An answer goes where both its id and the names that it defines fit; else by the names; else by the id."""
    by_id = {own.began_as: own for own in cells}
    for id, stub in list(stubs.items()):
        if id in by_id and defined_names(by_id[id].cell) & defined_names(stub):
            by_id[id].successor = id
            del stubs[id]
    for id, stub in stubs.items():
        was_deleted = id in given and id not in by_id
        suspects = [own for own in cells if ANSWER_ID.fullmatch(own.began_as) or (was_deleted and own.is_typed)]
        found = [own for own in suspects if not own.successor and defined_names(own.cell) & defined_names(stub)]
        if len(found) > 1 or any(own.began_as and not ANSWER_ID.fullmatch(own.began_as) for own in found):
            raise Doubt("several answers")
        if found:
            found[0].successor = id
    taken = {own.successor for own in cells}
    for id in (stubs.keys() & by_id.keys()) - taken:
        by_id[id].successor = by_id[id].successor or id


def _most_alike(cell: Json, candidates: dict[str, Json]) -> str:
    best, best_ratio = "", 0.5
    matcher = SequenceMatcher(b=re.findall(r"\w+", text_of(cell)), autojunk=False)
    for id, candidate in candidates.items():
        matcher.set_seq1(re.findall(r"\w+", text_of(candidate)))
        may_be_closer = candidate["cell_type"] == cell["cell_type"] and matcher.quick_ratio() > best_ratio
        if may_be_closer and matcher.ratio() > best_ratio:
            best, best_ratio = id, matcher.ratio()
    return best
