"""What a reader has to tell about the files that a trace came from, besides their broken lines."""

from dataclasses import dataclass
from typing import Literal

UnrecordedKind = Literal["compaction", "subagent", "output"]


@dataclass(frozen=True)
class Listed:
    name: str  # its path inside the folder
    modified: float  # seconds since 1970
    size: int  # bytes
    title: str  # or the user's first words, or empty


@dataclass(frozen=True)
class Chosen:
    """A folder held these transcripts, the newest first, and one was opened."""

    opened: str
    transcripts: tuple[Listed, ...]


@dataclass(frozen=True)
class PassedOver:
    """Files of a folder that were not read, since they are of no kind that belongs there."""

    files: tuple[str, ...]


@dataclass(frozen=True)
class CutShort:
    """A file ends in the middle of a line, as it may while it is being written. That line was left out."""

    file: str


@dataclass(frozen=True)
class Unrecorded:
    """No file has the requests of so many compactions or subagents, or the output tokens of so many replies."""

    kind: UnrecordedKind
    count: int


Remark = Chosen | PassedOver | CutShort | Unrecorded
