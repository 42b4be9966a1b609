"""Write the invented panel in Stata's format 114. Usage: python make_panel.py ../thesis/main_panel.dta"""

import struct
import sys
from pathlib import Path

NAMES = ["worker", "year", "wage", "hours", "tenure"]
ROWS = [(w, 2021 + t, 14 + 2 * w + t * w, 42 - w - t, w + t) for w in range(1, 5) for t in range(3)]
INT16 = 252


def padded(texts, width):
    return b"".join(text.encode().ljust(width, b"\0") for text in texts)


def panel():
    n = len(NAMES)
    parts = [
        struct.pack("<4Bhi81s18s", 114, 2, 1, 0, n, len(ROWS), b"Invented sample data", b"01 Jan 2026 00:00"),
        bytes([INT16] * n),
        padded(NAMES, 33),
        bytes(2 * (n + 1)),  # no sort order
        padded(["%8.0g"] * n, 49),
        bytes(33 * n),  # no value labels
        padded(NAMES, 81),
        bytes(5),  # no expansion fields
        *(struct.pack(f"<{n}h", *row) for row in ROWS),
    ]
    return b"".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(panel())
