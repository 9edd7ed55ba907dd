"""The plainest OpenEXR: uncompressed scanlines of 32-bit RGBA, which no color management alters."""

import struct

import numpy as np

_MAGIC_AND_VERSION = struct.pack("<ii", 20000630, 2)
_FLOAT = 2


def encode(pixels: np.ndarray) -> bytes:
    """`pixels` are [row from the top, column, RGBA]."""
    height, width, _ = pixels.shape
    channels = b"".join(
        struct.pack("<2siiii", name, _FLOAT, 0, 1, 1) for name in (b"A", b"B", b"G", b"R")
    )
    window, one = struct.pack("<4i", 0, 0, width - 1, height - 1), struct.pack("<f", 1)
    attributes = (
        (b"channels", b"chlist", channels + b"\0"),
        (b"compression", b"compression", b"\0"),
        (b"dataWindow", b"box2i", window),
        (b"displayWindow", b"box2i", window),
        (b"lineOrder", b"lineOrder", b"\0"),
        (b"pixelAspectRatio", b"float", one),
        (b"screenWindowCenter", b"v2f", bytes(8)),
        (b"screenWindowWidth", b"float", one),
    )
    header = _MAGIC_AND_VERSION
    for name, kind, value in attributes:
        header += b"%s\0%s\0%s%s" % (name, kind, struct.pack("<i", len(value)), value)
    lines = np.empty(height, [("row", "<i4"), ("size", "<i4"), ("planes", "<f4", (4, width))])
    lines["row"], lines["size"] = np.arange(height), 16 * width
    lines["planes"] = pixels[..., ::-1].swapaxes(1, 2)
    offsets = len(header) + 1 + 8 * height + lines.itemsize * np.arange(height, dtype=np.int64)
    return header + b"\0" + offsets.astype("<u8").tobytes() + lines.tobytes()
