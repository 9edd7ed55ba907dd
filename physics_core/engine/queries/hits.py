"""What a query finds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, overload

import numpy as np

from ...model import Body, Material
from ...model.values import Vec3


class Hit(NamedTuple):
    query: int  # which row of the arrays that were given
    body: str
    distance: float  # along a cast; otherwise the gap, which is negative in an overlap
    point: Vec3  # on the body
    normal: Vec3  # out of the body
    inside: bool  # the query overlaps the body where it starts
    backface: bool  # it met a triangle from behind
    material: Material


class Hits:
    """A sequence of Hit, by query and then nearest first. It has their fields as arrays, too."""

    def __init__(
        self, records: np.ndarray, bodies: Sequence[Body], materials: Sequence[Material]
    ) -> None:
        self._records, self._bodies, self._materials = records, bodies, materials
        self.queries, self.distances = records["query"], records["distance"]
        self.bodies = records["body"]  # indices into the Model's
        self.points, self.normals = records["point"], records["normal"]
        self.inside, self.backfaces = records["inside"], records["backface"]

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Hit]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Hits: {len(self):,}>"

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Hits": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "Hit | Hits":
        if not isinstance(index, int | np.integer):
            return Hits(self._records[index], self._bodies, self._materials)
        point, normal, distance, query, row, material, *flags = self._records[index].item()
        body, (inside, backface) = self._bodies[row], flags
        material = body.material if material < 0 else self._materials[material]
        point, normal = tuple(point.tolist()), tuple(normal.tolist())
        return Hit(query, body.id, distance, point, normal, inside, backface, material)
