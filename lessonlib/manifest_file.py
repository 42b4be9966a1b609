"""The file in which a working copy or a hand-out keeps its manifest. learner/manifest.py says what that holds."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

MANIFEST = "lessonlib-record.json"  # makes a folder a copy. It is visible, since hidden files get lost
OLD_MANIFEST = ".lessonlib.json"  # where releases 1 and 2 kept it, until the copy's next update


def stored_manifest(folder: Path) -> dict[str, Any] | None:
    """None if the folder has none, or only a damaged one."""
    for name in (MANIFEST, OLD_MANIFEST):
        with suppress(OSError, ValueError):
            if isinstance(stored := json.loads((folder / name).read_bytes()), dict):
                return stored
    return None
