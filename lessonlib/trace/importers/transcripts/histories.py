"""The history that stood at each row, as far as the ordinary rows show it."""

from dataclasses import dataclass
from itertools import dropwhile

from lessonlib.messages.json_values import Json
from lessonlib.messages.request_store import Link, Store
from lessonlib.trace.events import Lane
from lessonlib.trace.importers.transcripts.rows import Boundary, Reply, Row, Said, Sheet


@dataclass(eq=False, slots=True)
class Point:
    """A history, which ends with this item."""

    before: "Point | None" = None
    item: Said | Reply | None = None
    latest: "Point | None" = None  # that of its last reply
    has_gap: bool = False  # a row of it is missing
    sent: Link | None = None  # its messages as they travelled, if a verified request was made from here
    link: Link | None = None  # for a reply, the messages up to and including it, once they have been needed

    def then(self, item: Said | Reply) -> "Point":
        if self.latest and self.latest.item is item:  # one more row of the same reply
            return self
        point = Point(self, item, self.latest, self.has_gap or (isinstance(item, Reply) and not self.item))
        if isinstance(item, Reply):
            point.latest = point
        return point


@dataclass(frozen=True, slots=True)
class Spot:
    """Where a row stands."""

    row: Row
    lane: Lane
    point: Point


def messages_at(point: Point, store: Store) -> Link | None:
    def with_message(link: Link | None, role: str, blocks: list[Json]) -> Link | None:
        return store.extend(link, "messages", store.element({"role": role, "content": blocks})) if blocks else link

    unseen = [point]
    while unseen[-1].before and not (unseen[-1].link or unseen[-1].sent):
        unseen.append(unseen[-1].before)
    link: Link | None = None
    said: list[Json] = []
    for each in reversed(unseen):
        if each.sent:
            link, said = each.sent, []
        elif isinstance(each.item, Said):
            if not said and link and link.blocks and link.blocks[0].role == "user":  # it joins the message before it
                said = [block.data for block in link.blocks]
                link = link.parent
            said += each.item.blocks
        elif each.item:
            each.link = each.link or with_message(with_message(link, "user", said), "assistant", each.item.blocks)
            link, said = each.link, [*each.item.results]
    return with_message(link, "user", said)


class Tree:
    """Follows the rows of one file from parent to child, over its branches, repeats and compactions."""

    def __init__(self, sheet: Sheet) -> None:
        self.spots: dict[str, Spot] = {}  # by uuid; of a row that has moved, the latest
        self.originals: dict[str, Spot] = {}  # and the first
        self._sheet = sheet
        self._last: dict[tuple[bool, str], Spot] = {}
        self._kept: dict[str, list[Spot]] = {}  # by the uuid of the row that they will follow
        self._carried: set[str] = set()  # over the latest compaction
        self._echo = ""  # the row just before, if it was only written again

    def parent_of(self, row: Row) -> Spot | None:
        """The row that it names, or failing that, the one before it. None at the start of a history."""
        # When the client has written old rows again, it hangs the next from the last of those by mistake.
        named = None if row.parent == self._echo else self.spots.get(row.parent or "")
        if named and named.row.is_sidechain == row.is_sidechain:
            return named
        if row.parent == "" or (named and row.is_sidechain):
            return None
        return self._last.get((row.is_sidechain, row.agent))

    def start_of(self, row: Row) -> Point:
        """The history before the row."""
        parent = self.parent_of(row)
        point = parent.point if parent else Point()
        if row.parent and row.parent not in self.spots:
            return Point(point, Said([]) if point.item else None, point.latest, has_gap=True)
        return point

    def passes_over(self, row: Row) -> bool:
        """Is it only an old row, written again? One that now hangs from a newer row has moved, and counts."""
        old = self.spots.get(row.uuid)
        if not old:
            return False
        has_moved = row.parent in self.spots and row.parent not in (old.row.parent, self._echo)
        if has_moved and row.uuid not in self._carried:
            return False
        self._echo = row.uuid
        return True

    def add(self, row: Row, lane: Lane, start: Point) -> Spot:
        self._echo = ""
        if isinstance(row.item, Boundary):
            start, self._carried = Point(), set()
            self._kept[row.item.anchor] = self._kept_by(row.item)
        point = self._after(start, row)
        for kept in self._kept.pop(row.uuid, []):
            point = self._after(point, kept.row)
            self.spots[kept.row.uuid] = Spot(kept.row, lane, point)
            self._carried.add(kept.row.uuid)
        spot = self._last[row.is_sidechain, row.agent] = Spot(row, lane, point)
        if row.uuid:
            self.spots[row.uuid] = spot
            self.originals.setdefault(row.uuid, spot)
        return spot

    def _after(self, point: Point, row: Row) -> Point:
        if isinstance(row.item, Said) and row.item.follows_call in self._sheet.callers:
            return point  # it stands with the reply that called for it
        return point.then(row.item) if isinstance(row.item, Said | Reply) else point

    def _kept_by(self, boundary: Boundary) -> list[Spot]:
        if boundary.kept or not boundary.head:
            return [self.spots[uuid] for uuid in boundary.kept if uuid in self.spots]
        found: dict[str, Spot] = {}
        uuid = boundary.tail
        while uuid in self.spots and uuid not in found and boundary.head not in found:
            found[uuid] = self.spots[uuid]
            uuid = found[uuid].row.parent or ""
        if boundary.head in found:
            return [*found.values()][::-1]
        return [*dropwhile(lambda spot: spot.row.uuid != boundary.head, self.spots.values())]  # the chain is broken
