"""A Model's soft things as objects."""

from collections.abc import Callable, Mapping

import bpy
import numpy as np

from ...physics_core.clips.moves import continuous
from ...physics_core.geometry import quaternions
from ...physics_core.model import Model, Rope, Soft, Tie, Track
from ...physics_core.model.values import samples
from ..properties.softs import KINDS, SCALES, SHARED, SWITCHED
from .curves import add_curves, own_channelbag
from .fixtures import Tools
from .meshes import new_curve


def import_softs(model: Model, bodies: Mapping, tools: Tools, material: Callable) -> None:
    for soft in model.softs:
        ob = _object(soft, tools.unit)
        tools.collection.objects.link(ob)
        settings, body = ob.kiln.soft, ob.kiln.body
        ob.kiln.role, ob.kiln.collider.material = "SOFT", material(soft.material)
        settings.type = next(name for name, kind in KINDS.items() if type(soft) is kind[0])
        for name in *SHARED, *KINDS[settings.type][1]:
            if (value := getattr(soft, name)) is not None:
                setattr(settings, name, value / SCALES[name] if name in SCALES else value)
            if name in SWITCHED:
                setattr(settings, f"use_{name}", value is not None)
        settings.thickness, settings.segments = soft.thickness / tools.unit, 0
        body.linear_damping, body.gravity_scale = soft.linear_damping, soft.gravity_scale
        body.velocity, body.layers = np.divide(soft.velocity, tools.unit), tools.bits(soft.layers)
        if soft.mask is not None:
            body.mask = tools.bits(soft.mask)
        for tie in soft.ties:
            _add_tie(ob, tie, bodies.get(tie.body) or _marker(ob, tie, model, tools))
            if tie.places is not None or (isinstance(soft, Rope) and tie.weights is not None):
                tools.warnings.append(f'A tie of "{soft.id}" now holds its points where they start')


def _object(soft: Soft, unit: float) -> bpy.types.Object:
    axes = getattr(soft, "axes", (1, 0, 0, 0))
    points = soft.points @ quaternions.to_matrix(axes) / unit
    if isinstance(soft, Rope):
        strands = np.split(points, [] if soft.counts is None else soft.counts.cumsum()[:-1])
        data = new_curve(soft.id, strands)
        data.bevel_depth = soft.thickness / unit / 2
    else:
        data = bpy.data.meshes.new(soft.id)
        edges, faces = (np.array(getattr(soft, n, [])).tolist() for n in ("edges", "triangles"))
        data.from_pydata(points.tolist(), edges, faces)
    ob = bpy.data.objects.new(soft.id, data)
    ob.rotation_mode, ob.rotation_quaternion = "QUATERNION", axes
    return ob


def _add_tie(ob: bpy.types.Object, tie: Tie, target: bpy.types.Object | None) -> None:
    stored = ob.kiln.ties.add()
    stored.target, stored.clamped = target, tie.clamped
    if ob.type != "MESH":
        stored.part, stored.indices = "INDICES", ", ".join(map(str, tie.indices.tolist()))
        return
    group = ob.vertex_groups.new(name="Tie")
    weights = np.ones(len(tie.indices)) if tie.weights is None else tie.weights
    for index, weight in zip(tie.indices.tolist(), weights, strict=True):
        group.add([index], weight, "REPLACE")
    stored.group = group.name


def _marker(ob: bpy.types.Object, tie: Tie, model: Model, tools: Tools) -> bpy.types.Object | None:
    """An Empty that moves as the tie's frame does."""
    if not isinstance(tie.position, Track) and not isinstance(tie.rotation, Track):
        return None
    marker = bpy.data.objects.new(f"{ob.name} Tie", None)
    tools.collection.objects.link(marker)
    marker.rotation_mode = "QUATERNION"
    for path, value in ("location", tie.position), ("rotation_quaternion", tie.rotation):
        values = np.array(samples(value))
        values = values / tools.unit if path == "location" else continuous(values)
        setattr(marker, path, values[0])
        if isinstance(value, Track):
            frames = model.frame_start + value.times * model.frame_rate
            add_curves(own_channelbag(marker), path, frames, values)
    return marker
