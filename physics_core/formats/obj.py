"""Wavefront OBJ, as named triangle meshes."""

from collections.abc import Iterable

import numpy as np


def encode(meshes: Iterable[tuple[str, np.ndarray, np.ndarray]]) -> bytes:
    lines, first = [], 1
    for name, vertices, triangles in meshes:
        # A name ends at white space, and these two would start a comment or join the next line.
        lines.append(
            "o " + "".join(c if c.isprintable() and c not in " #\\" else "_" for c in name)
        )
        lines += [f"v {x!r} {y!r} {z!r}" for x, y, z in vertices.tolist()]
        lines += [f"f {a} {b} {c}" for a, b, c in (triangles + first).tolist()]
        first += len(vertices)
    return "\n".join([*lines, ""]).encode()
