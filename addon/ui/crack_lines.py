"""Where a fractured mesh will crack. Its pieces are hidden, or they would flicker against it."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..properties.objects import take_on
from ..read.cast import Cast
from ..read.glue import is_generated, pieces_in
from ..read.meshes import gather
from .shapes import cast_of
from .strokes import moved

_pieces: WeakKeyDictionary[Cast, dict] = WeakKeyDictionary()


def crack_lines(scene: Any, intact: Any) -> Iterator[np.ndarray]:
    """For each piece, in the intact form's own space."""
    if (cast := cast_of(scene)) not in _pieces:
        _pieces[cast] = pieces_in(ob for ob in cast.bodies if ob.parent)
    for piece in () if take_on(intact) else _pieces[cast].get(intact, ()):
        if is_generated(piece) and piece.type == "MESH":
            yield moved(
                _rim(piece.data), np.array(piece.matrix_parent_inverse @ piece.matrix_basis)
            )


def _rim(mesh: Any) -> np.ndarray:
    """The edges between its cut faces, which have the last material, and its outer ones."""
    is_cut = gather(mesh.polygons, "material_index", np.int32) == len(mesh.materials) - 1
    is_cut = is_cut.repeat(gather(mesh.polygons, "loop_total", np.int32))
    edges = gather(mesh.loops, "edge_index", np.int32)
    ends = gather(mesh.edges, "vertices", np.int32, 2)[
        np.intersect1d(edges[is_cut], edges[~is_cut])
    ]
    return gather(mesh.vertices, "co", np.float32, 3)[ends]
