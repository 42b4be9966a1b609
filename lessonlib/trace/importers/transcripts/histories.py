"""The history that stood at each row, as far as the ordinary rows show it."""

from dataclasses import dataclass
from itertools import dropwhile

from lessonlib.messages.json_values import Json
from lessonlib.trace.events import Conversation
from lessonlib.trace.importers.transcripts.rows import Boundary, Reply, Row, TranscriptFile, UserBlocks
from lessonlib.trace.request_store import Link, Store


@dataclass(eq=False, slots=True)
class History:
    """A history, which ends with this item."""

    before: "History | None" = None
    item: UserBlocks | Reply | None = None
    latest: "History | None" = None  # that of its last reply
    has_gap: bool = False  # a row of it is missing
    sent: Link | None = None  # its messages as they travelled, if a verified request was made from here
    link: Link | None = None  # for a reply, the messages up to and including it, once they have been needed

    def then(self, item: UserBlocks | Reply) -> "History":
        if self.latest and self.latest.item is item:  # one more row of the same reply
            return self
        history = History(self, item, self.latest, self.has_gap or (isinstance(item, Reply) and not self.item))
        if isinstance(item, Reply):
            history.latest = history
        return history


@dataclass(frozen=True, slots=True)
class PlacedRow:
    row: Row
    conversation: Conversation
    history: History


def messages_at(history: History, store: Store) -> Link | None:
    def with_message(link: Link | None, role: str, blocks: list[Json]) -> Link | None:
        return store.extend(link, "messages", [{"role": role, "content": blocks}]) if blocks else link

    unseen = [history]
    while unseen[-1].before and not (unseen[-1].link or unseen[-1].sent):
        unseen.append(unseen[-1].before)
    link: Link | None = None
    said: list[Json] = []
    for each in reversed(unseen):
        if each.sent:
            link, said = each.sent, []
        elif isinstance(each.item, UserBlocks):
            if not said and link and link.blocks and link.blocks[0].role == "user":  # it joins the message before it
                said = [block.data for block in link.blocks]
                link = link.parent
            said += each.item.blocks
        elif each.item:
            each.link = each.link or with_message(with_message(link, "user", said), "assistant", each.item.blocks)
            link, said = each.link, [*each.item.results]
    return with_message(link, "user", said)


class RowTree:
    """Follows the rows of one file from parent to child, over its branches, repeats and compactions."""

    def __init__(self, file: TranscriptFile) -> None:
        self.by_uuid: dict[str, PlacedRow] = {}  # of a row that has moved, the latest
        self.originals: dict[str, PlacedRow] = {}  # and the first
        self._file = file
        self._last: dict[tuple[bool, str], PlacedRow] = {}
        self._kept: dict[str, list[PlacedRow]] = {}  # by the uuid of the row that they will follow
        self._carried: set[str] = set()  # over the latest compaction
        self._echo = ""  # the row just before, if it was only written again

    def parent_of(self, row: Row) -> PlacedRow | None:
        """The row that it names, or failing that, the one before it. None at the start of a history."""
        # When the client has written old rows again, it hangs the next from the last of those by mistake.
        named = None if row.parent == self._echo else self.by_uuid.get(row.parent or "")
        if named and named.row.is_sidechain == row.is_sidechain:
            return named
        if row.parent == "" or (named and row.is_sidechain):
            return None
        return self._last.get((row.is_sidechain, row.agent))

    def start_of(self, row: Row) -> History:
        """The history before the row."""
        parent = self.parent_of(row)
        history = parent.history if parent else History(has_gap=self._file.is_fork)
        if row.parent and row.parent not in self.by_uuid:
            return History(history, UserBlocks([]) if history.item else None, history.latest, has_gap=True)
        return history

    def passes_over(self, row: Row) -> bool:
        """Is it only an old row, written again? One that now hangs from a newer row has moved, and counts."""
        old = self.by_uuid.get(row.uuid)
        if not old:
            return False
        has_moved = row.parent in self.by_uuid and row.parent not in (old.row.parent, self._echo)
        if has_moved and row.uuid not in self._carried:
            return False
        self._echo = row.uuid
        return True

    def add(self, row: Row, conversation: Conversation, start: History) -> PlacedRow:
        self._echo = ""
        if isinstance(row.item, Boundary):
            start, self._carried = History(), set()
            self._kept[row.item.anchor] = self._kept_by(row.item)
        history = self._after(start, row)
        for kept in self._kept.pop(row.uuid, []):
            history = self._after(history, kept.row)
            self.by_uuid[kept.row.uuid] = PlacedRow(kept.row, conversation, history)
            self._carried.add(kept.row.uuid)
        placed = self._last[row.is_sidechain, row.agent] = PlacedRow(row, conversation, history)
        if row.uuid:
            self.by_uuid[row.uuid] = placed
            self.originals.setdefault(row.uuid, placed)
        return placed

    def _after(self, history: History, row: Row) -> History:
        if isinstance(row.item, UserBlocks) and row.item.follows_call in self._file.callers:
            return history  # it stands with the reply that called for it
        return history.then(row.item) if isinstance(row.item, UserBlocks | Reply) else history

    def _kept_by(self, boundary: Boundary) -> list[PlacedRow]:
        if boundary.kept or not boundary.head:
            return [self.by_uuid[uuid] for uuid in boundary.kept if uuid in self.by_uuid]
        found: dict[str, PlacedRow] = {}
        uuid = boundary.tail
        while uuid in self.by_uuid and uuid not in found and boundary.head not in found:
            found[uuid] = self.by_uuid[uuid]
            uuid = found[uuid].row.parent or ""
        if boundary.head in found:
            return [*found.values()][::-1]
        # The chain is broken, so take all that was written from the head on.
        return [*dropwhile(lambda placed: placed.row.uuid != boundary.head, self.by_uuid.values())]
