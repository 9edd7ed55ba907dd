"""Water as the Model's record. It lies level, over all that its mesh covers, as high as its top."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ...physics_core.errors import KilnError, naming
from ...physics_core.geometry.shadows import lines_of, shadow
from ...physics_core.model import Water
from ..properties.water import WATER_SETTINGS
from . import transforms
from .cast import can_be
from .forces import carrier_of, scale_of
from .layers import layer_names, named
from .memory import check_fits
from .meshes import geometry_of
from .stage import Stage
from .tracks import Samples
from .transforms import typed

_FLAT = 1e-4  # of its width: a mesh that is no thicker is a surface with no bottom
_BYTES_PER_VERTEX = 50  # on each frame: in the bake, the Clip, and twice in Blender


class Basin(NamedTuple):
    """In Blender units."""

    vertices: np.ndarray  # the object's own
    matrix: np.ndarray
    axes: np.ndarray  # columns: along it, across it, and up
    yaw: float  # of those, from the world's X
    low: np.ndarray  # its bounds, along those
    high: np.ndarray
    shore: np.ndarray  # from its middle


def basin_of(ob: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Basin:
    transforms.check_usable(matrix := np.array(ob.matrix_world))
    geometry = geometry_of(ob.evaluated_get(depsgraph))
    if not geometry or not len(geometry.triangles):
        raise KilnError("it has no faces; give it a box, or any mesh that covers the water")
    if not np.isfinite(geometry.vertices).all():
        raise KilnError("its mesh holds NaN or infinity; delete those vertices")
    level = level_axes(depsgraph.scene)
    own = level.T @ matrix[:3, :3]
    x, y, _ = next(axis for axis in own.T if abs(axis[2]) <= 0.8 * np.linalg.norm(axis))
    yaw = math.atan2(y, x)
    cos, sin = math.cos(yaw), math.sin(yaw)
    axes = level @ [(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)]
    points = (geometry.vertices @ matrix[:3, :3].T + matrix[:3, 3]) @ axes
    low, high = points.min(axis=0), points.max(axis=0)
    wide = (high - low)[:2].min() > 1e-5 * (high - low).max()
    if not wide or not (loops := shadow((points - (low + high) / 2)[geometry.triangles, :2])):
        raise KilnError("it covers no area when seen from above; lay it flat, or use a box")
    return Basin(geometry.vertices, matrix, axes, yaw, low, high, lines_of(loops))


def level_axes(scene: bpy.types.Scene) -> np.ndarray:
    """The world's, turned so that Z is against gravity."""
    up = -Vector(scene.kiln.gravity)
    return (
        np.array(Vector((0, 0, 1)).rotation_difference(up).to_matrix())
        if any(up[:2]) or up.z < 0
        else np.eye(3)
    )


class WaterReader:
    """Measures each water as on the stage's frame; `read` then adds what is keyed."""

    def __init__(self, stage: Stage, waters: list[bpy.types.Object], warnings: list[str]) -> None:
        self._scene, self._warnings, self._basins = stage.scene, warnings, {}
        self._unit = transforms.unit_scale(stage.scene)
        for ob in waters:
            with naming(_subject(ob)):
                self._basins[ob] = basin_of(ob, stage.depsgraph)

    def read(self, samples: Samples) -> tuple[Water, ...]:
        return tuple(self._water(ob, basin, samples) for ob, basin in self._basins.items())

    def _water(self, ob: bpy.types.Object, basin: Basin, samples: Samples) -> Water:
        settings, unit, size = ob.kiln.water, self._unit, (basin.high - basin.low)[:2]
        count = settings.resolution**2 * size.min() / size.max() * len(samples.frames)
        check_fits(int(count * _BYTES_PER_VERTEX), f'The surface of "{ob.name_full}"')
        x0, y0, x1, y1 = basin.shore.T
        is_full = (x0 * y1 - x1 * y0).sum() / 2 > (1 - 1e-4) * size.prod()
        mask = settings.mask[:]
        with naming(_subject(ob)):
            levels = self._levels(ob, basin, samples)
        return Water(
            ob.name_full,
            rotation=transforms.to_quaternions(basin.axes[None])[0].tolist(),
            size=(size * unit).tolist(),
            shore=None if is_full else basin.shore * unit,
            current=samples.value(
                settings, "current", lambda v: (list(map(typed, v)) @ basin.axes * unit).tolist()
            ),
            wave_heading=typed(settings.wave_heading) - basin.yaw,
            mask=None if all(mask) else named(mask, layer_names(self._scene)),
            **levels,
            **{name: self._value(settings, name, samples) for name in WATER_SETTINGS},
        )

    def _value(self, settings: Any, name: str, samples: Samples) -> Any:
        scale = scale_of(settings, name, self._unit)
        return samples.value(settings, name, lambda v: typed(v) * scale if type(v) is float else v)

    def _levels(self, ob: bpy.types.Object, basin: Basin, samples: Samples) -> dict[str, Any]:
        """It follows its top and its bottom, and slides sideways."""
        matrices = samples.matrices.get(ob, basin.matrix[None])
        if not np.isfinite(matrices).all():
            transforms.check_usable(matrices)
        own = basin.axes.T @ matrices[:, :3]
        if abs(own[:, :2, :3] - own[0, :2, :3]).max() > 1e-4 * abs(own[0, :2, :3]).max():
            self._warnings.append(f"{_subject(ob)} turns or widens, but keeps its first outline")
        carrier = carrier_of(ob)
        if carrier and (carrier.id_data != carrier or can_be(carrier, "DYNAMIC")):
            self._warnings.append(
                f'{_subject(ob)} stays behind when "{carrier.name}" is simulated; unparent it'
            )
        heights = (basin.vertices @ row[:3] + row[3] for row in own[:, 2])
        bottoms, tops = np.array([(each.min(), each.max()) for each in heights]).T
        middles = (basin.low + basin.high)[:2] / 2 + own[:, :2, 3] - own[0, :2, 3]
        depths, least = tops - bottoms, _FLAT * (basin.high - basin.low).max()
        return {
            "position": samples.track(np.c_[middles, tops] @ basin.axes.T * self._unit),
            "depth": samples.track((depths.clip(least) * self._unit).tolist())
            if depths.max() > least
            else None,
        }


def _subject(ob: bpy.types.Object) -> str:
    return f'Water "{ob.name_full}"'
