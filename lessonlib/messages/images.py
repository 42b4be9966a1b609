"""What an image costs: one token for each patch of its pixels, once the API has scaled it down."""

import struct
from base64 import b64decode
from bisect import bisect
from contextlib import suppress
from math import ceil
from typing import NamedTuple

from lessonlib.messages.json_values import Json

PATCH = 28  # pixels each way
OLDER_LIMITS, NEWER_LIMITS = (1568, 1568), (2576, 4784)  # the long edge and the tokens: before Opus 4.7, and since
JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}  # the markers of the segment that gives the size


class Image(NamedTuple):
    media_type: str
    width: int
    height: int

    def tokens(self, longest_edge: int, most_tokens: int) -> int:
        short, long = sorted((max(self.width, 1), max(self.height, 1)))

        def patches(edge: int) -> int:
            return ceil(edge / PATCH) * ceil(max(1, round(edge * short / long)) / PATCH)

        return patches(bisect(range(1, min(long, longest_edge) + 1), most_tokens, key=patches))


def read_image(source: Json) -> Image | None:
    """What the opening bytes of its data say. None for a URL, a file's id, or data that is no image."""
    with suppress(TypeError, ValueError, IndexError, struct.error):
        data = b64decode(source.get("data", ""))
        if data.startswith(b"\x89PNG"):
            return Image("image/png", *struct.unpack_from(">II", data, 16))
        if data.startswith(b"GIF8"):
            return Image("image/gif", *struct.unpack_from("<HH", data, 6))
        if data.startswith(b"\xff\xd8"):
            return Image("image/jpeg", *_jpeg_size(data))
        if data[8:15] == b"WEBPVP8":
            return Image("image/webp", *_webp_size(data))
    return None


def _jpeg_size(data: bytes) -> tuple[int, int]:
    start = 2
    while data[start + 1] not in JPEG_FRAMES:
        is_padding = data[start + 1] == 0xFF
        start += 1 if is_padding else 2 + struct.unpack_from(">H", data, start + 2)[0]
    height, width = struct.unpack_from(">HH", data, start + 5)
    return width, height


def _webp_size(data: bytes) -> tuple[int, int]:
    """Each of its three forms has the two numbers in a place of its own, and two of them store one less."""
    if data[15:16] == b"X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if data[15:16] == b"L":
        both = int.from_bytes(data[21:25], "little")
        return both % 2**14 + 1, (both >> 14) % 2**14 + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width % 2**14, height % 2**14
