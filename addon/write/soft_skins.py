"""Cuts the soft things in a Skin into pieces: fitted bones, or one piece for each vertex."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...physics_core.clips.moves import Moves, continuous
from ...physics_core.clips.skinning import INFLUENCES, fit_bones
from ...physics_core.errors import KilnError
from ...physics_core.geometry import quaternions
from ...physics_core.geometry.strands import axes_along
from ..properties.objects import role_of
from ..read.memory import check_fits
from ..read.meshes import gather
from ..read.stage import evaluate, staged
from .playback import frames_of, take_shown
from .skins import Skin


def softs_in(take: Any) -> list[Object]:
    softs = (ob for ob in take.id_data.objects if role_of(ob) == "SOFT")
    return [ob for ob in softs if (entry := ob.kiln.takes.get(take.uid)) and entry.player]


def with_bones(take: Any, skin: Skin, objects: list[Object]) -> tuple[Skin, np.ndarray, dict]:
    """`objects` are the Skin's pieces. The new Skin's are [vertex, influence].

    Also gives the weights, and each soft thing's greatest error, in Blender units.
    """
    bones, weights = np.zeros((2, len(skin.pieces), INFLUENCES))
    weights[:, 0], errors = 1, {}
    rest, parts = gather(skin.mesh.vertices, "co", np.float32, 3), _Parts(skin, objects)
    bones = bones.astype(int) + parts.pieces[:, None]
    for ob, own, paths in _paths(take, skin, objects):
        fit = fit_bones(paths, ob.kiln.soft.bone_budget)
        names = [f"{ob.name}.{i:03}" for i in range(len(fit.pivots))]
        first, count = (
            parts.add(names, fit.pivots, fit.positions, fit.rotations),
            fit.bones.shape[1],
        )
        bones[own], bones[own, :count], weights[own, :count] = first, fit.bones + first, fit.weights
        rest[own], errors[ob] = fit.rest, fit.error
    if errors:
        skin.mesh.vertices.foreach_set("co", rest.ravel())
        skin.mesh.update()
    return parts.skin(bones), weights, errors


def with_vertices(take: Any, skin: Skin, objects: list[Object]) -> Skin:
    parts = _Parts(skin, objects)
    for _, own, paths in _paths(take, skin, objects):
        triangles = gather(skin.mesh.loop_triangles, "vertices", np.int32, 3)
        triangles = np.cumsum(own)[triangles[own[triangles[:, 0]]]] - 1
        turns = np.array([_turns(points, paths[0], triangles) for points in paths], np.float32)
        first = parts.add([], paths[0], paths, continuous(turns))
        parts.pieces[own] = first + np.arange(paths.shape[1])
    return parts.skin(parts.pieces)


def _turns(points: np.ndarray, rest: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """How each vertex has turned, by its normal and one of its edges."""
    neighbors = np.arange(len(points))
    neighbors[triangles] = triangles[:, (1, 2, 0)]

    def axes(at: np.ndarray) -> np.ndarray:
        a, b, c = at.astype(float)[triangles.T]
        areas = np.cross(b - a, c - a).repeat(3, axis=0)
        normals = np.transpose([np.bincount(triangles.ravel(), n, len(at)) for n in areas.T])
        return axes_along(normals + (0, 0, 1e-20), at[neighbors] - at + (1e-12, 2e-12, 0))

    return quaternions.from_matrix(axes(points) @ axes(rest).swapaxes(1, 2))


class _Parts:
    """The Skin's rigid pieces, and then those that are added."""

    def __init__(self, skin: Skin, objects: list[Object]) -> None:
        rigid = np.array([role_of(ob) != "SOFT" for ob in objects])
        self._skin, moves = skin, skin.moves
        self.pieces = (rigid.cumsum() - 1)[skin.pieces]
        self._names = [name for name, kept in zip(skin.names, rigid, strict=True) if kept]
        self._parts = [(moves.pivots[None, rigid], *(values[:, rigid] for values in moves[1:4]))]

    def add(self, names: list[str], pivots: Any, positions: Any, rotations: Any) -> int:
        first = sum(part[0].shape[1] for part in self._parts)
        self._names += names
        self._parts.append((pivots[None], positions, rotations, np.ones(positions.shape[:2])))
        return first

    def skin(self, pieces: np.ndarray) -> Skin:
        pivots, positions, rotations, scales = (
            np.concatenate(values, axis=1) for values in zip(*self._parts, strict=True)
        )
        moves = Moves(pivots[0], positions, rotations, scales, *self._skin.moves[4:])
        return Skin(self._skin.mesh, pieces, self._names, moves)


def _paths(
    take: Any, skin: Skin, objects: list[Object]
) -> Iterator[tuple[Object, np.ndarray, np.ndarray]]:
    """Each soft thing, which of the Skin's vertices it has, and where they are on each frame."""
    scene, frames = take.id_data, frames_of(take)
    owned = {ob: skin.pieces == i for i, ob in enumerate(objects) if role_of(ob) == "SOFT"}
    owned = {ob: own for ob, own in owned.items() if own.any()}
    if not owned:
        return
    check_fits(150 * len(frames) * sum(map(np.sum, owned.values())), "The soft things' vertices")
    paths = {ob: np.empty((len(frames), own.sum(), 3), np.float32) for ob, own in owned.items()}
    with take_shown(take), staged(scene, list(owned), frames[0]) as stage:
        for row, frame in enumerate(frames):
            stage.go_to(frame)
            found: dict[Object, list] = {ob: [np.zeros((0, 3))] for ob in owned}
            for instance in evaluate(scene).object_instances:
                shown = instance.object
                owner = (instance.parent if instance.is_instance else shown).original
                while owner and owner not in found and owner not in objects:
                    owner = owner.parent
                seen = instance.show_self and not shown.original.hide_render
                if owner in found and seen and shown.type == "MESH" and shown.data.polygons:
                    matrix = np.array(instance.matrix_world)
                    points = gather(shown.data.vertices, "co", np.float32, 3)
                    found[owner].append(points @ matrix[:3, :3].T + matrix[:3, 3])
            for ob, own in paths.items():
                if len(points := np.vstack(found[ob])) != own.shape[1]:
                    raise KilnError(
                        f'The vertices of "{ob.name}" change in number on frame {frame}; '
                        "switch off the modifier that does it"
                    )
                own[row] = points
    yield from ((ob, owned[ob], paths[ob]) for ob in owned)
