"""Adds the physics to what Blender's own glTF exporter writes."""

from pathlib import Path
from typing import Any

import bpy

from ...physics_core.errors import KilnError
from ...physics_core.formats.conversion import convert
from ...physics_core.formats.gltf.document import Document, load, save
from ...physics_core.formats.gltf.target import TARGET
from ...physics_core.formats.gltf.writing import add_physics
from ...physics_core.formats.losses import Losses
from ...physics_core.formats.subsets import lists_of
from ...physics_core.formats.targets import Y_UP, Axes
from ..properties.objects import role_of
from ..read.cast import owners_by_id
from ..read.scene import read_scene
from ..read.stage import staged
from ..read.transforms import unit_scale
from ..write.switching import setup_shown
from .gltf import anchors
from .gltf_nodes import hide_meshes, nodes_by_owner
from .gltf_scenery import EXPORT_ID
from .scope import parted


def add_to_file(settings: dict[str, Any]) -> list[str]:
    """`settings` are the exporter's. Returns what was lost, or why there is no physics."""
    scene, path, losses = bpy.context.scene, Path(settings["gltf_filepath"]), Losses()
    if settings.get("gltf_export_id") == EXPORT_ID or not scene.collection.kiln.in_gltf_dialog:
        return []
    if not any(role_of(ob) != "NONE" or ob.instance_collection for ob in scene.objects):
        return []
    try:
        document = load(path)
        if _add(scene, document, Y_UP if settings["gltf_yup"] else Axes(), losses):
            save(document, path)
    except KilnError as error:
        return [f'"{path.name}" has no physics. {error}']
    return list(map(str, losses))


def _add(scene: bpy.types.Scene, document: Document, axes: Axes, losses: Losses) -> bool:
    nodes, unit = nodes_by_owner(document, scene.objects), unit_scale(scene)
    objects = [ob for ob in scene.objects if ob in nodes]
    with setup_shown(scene), staged(scene, objects, scene.frame_start) as stage:
        model, owners = read_scene(scene).model, owners_by_id(scene)
        if any(role_of(ob) == "BODY" and ob not in nodes for ob in scene.objects):
            (model,) = parted(model, [objects], owners, losses)
        own = {body.id: owners[body.id] for body in model.bodies if body.id in owners}
        found = anchors(stage, own, nodes, axes, 1.0)
    if not lists_of(model):
        return False
    if loose := [id for id in own if id not in found]:
        losses.add("Gave a node of its own to a body whose bone is not in the file", *loose)
    hide_meshes(document, [nodes[ob] for ob in objects if role_of(ob) == "PART" and ob.hide_render])
    if unit != 1:  # which Blender's exporter ignores
        top = document.root["scenes"][document.root.get("scene", 0)]
        meters = {"name": "Meters", "scale": [unit] * 3, "children": top.pop("nodes")}
        document.add_node(meters, None)
        for _, matrix in found.values():
            matrix[:3] *= unit
    add_physics(document, convert(model, TARGET, losses), losses, found, axes)
    return True
