"""What is to be seen, as glTF in meters, with a clip for each take."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...physics_core.formats.gltf.document import Document, load
from ...physics_core.formats.gltf.nodes import Tree, add_clip, rescale
from ...physics_core.formats.targets import Y_UP
from ...physics_core.geometry import matrices
from ..read.stage import change, evaluate
from ..read.tracks import frame_rate
from ..read.transforms import unit_scale
from .gltf_nodes import hide_meshes, nodes_by_owner
from .job import Job
from .scenery import exporting, gathered, take_matrices

EXPORT_ID = "kiln"  # by which the hook of Blender's dialog knows to keep out


def gltf_scenery(job: Job) -> tuple[Document, dict[Any, int]]:
    """With the node of each object and pose bone. All are in their start pose."""
    document = _exported(job)
    nodes = nodes_by_owner(document, job.objects)
    hide_meshes(document, [nodes[ob] for ob in job.objects if ob.hide_render and ob in nodes])
    if (unit := unit_scale(job.scene)) != 1:
        rescale(document, unit)
    for take in job.takes:
        _add_take(job, take, document, nodes)
    return document, nodes


def _exported(job: Job) -> Document:
    draft, frame = job.path.with_name(".scenery.glb"), job.scene.frame_current
    bones = [bone for ob in job.objects if ob.pose for bone in ob.pose.bones]
    poses = [(bone, name, getattr(bone, name)[:]) for bone in bones for name in _POSE]
    animated = any(map(_is_animated, job.objects))
    try:
        with exporting(job.scene, job.path), _only_selected(job):
            bpy.ops.export_scene.gltf(
                filepath=str(draft),
                gltf_export_id=EXPORT_ID,
                use_selection=True,  # its filter by collection takes quadratic time
                use_active_scene=True,
                export_apply=True,
                export_extras=False,
                export_animations=animated,
                export_gn_mesh=any(m.type == "NODES" for o in job.objects for m in o.modifiers),
                export_current_frame=True,
                export_rest_position_armature=False,
                export_anim_single_armature=False,  # which would make a clip of every action
                export_try_sparse_sk=False,
            )
        document = load(draft)
    finally:
        draft.unlink(missing_ok=True)
        for bone, name, value in poses:  # Blender resets them to sample each action
            setattr(bone, name, value)
        if animated or bones:
            job.scene.frame_set(frame)
    document.root["scenes"][0]["name"] = job.stem
    return document


@contextmanager
def _only_selected(job: Job) -> Iterator[None]:
    with ExitStack() as undo:
        for ob in list(bpy.context.view_layer.objects.selected):
            ob.select_set(False)
            undo.callback(ob.select_set, True)
        for ob in job.objects:
            if ob.hide_get():
                ob.hide_set(False)
                undo.callback(ob.hide_set, True)
            if ob.hide_select:
                change(ob, "hide_select", False, undo)
        evaluate(job.scene)
        # A new collection has Blender evaluate the whole scene twice, so few exports get one.
        if shut_in := [ob for ob in job.objects if not _select(ob, undo)]:
            job.scene.collection.children.link(undo.enter_context(gathered(shut_in)))
            evaluate(job.scene)
            for ob in shut_in:
                _select(ob, undo)
        yield


def _select(ob: bpy.types.Object, undo: ExitStack) -> bool:
    """It fails where all of the object's collections are hidden or cannot be selected."""
    if ob.visible_get():
        ob.select_set(True)
        undo.callback(ob.select_set, False)
    return ob.select_get()


def _is_animated(ob: bpy.types.Object) -> bool:
    keys = getattr(ob.data, "shape_keys", None)
    return bool(ob.animation_data or (keys and keys.animation_data))


_POSE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


def _add_take(job: Job, take: Any, document: Document, nodes: dict[Any, int]) -> None:
    world = take_matrices(job, take, list(nodes), Y_UP)
    rows = {node: row for row, node in enumerate(nodes.values())}
    parents, local = Tree(document).parents, {}
    usable = matrices.usable(world).all(axis=1)
    for node, row in rows.items():
        # A skinned mesh's own transform has no effect, and so may not be animated.
        if "skin" in document.root["nodes"][node] or not usable[row]:
            continue
        if (parent := parents[node]) is None:
            local[node] = world[row].astype(float)
        elif usable[rows[parent]]:
            local[node] = np.linalg.solve(world[rows[parent]].astype(float), world[row])
    add_clip(document, take.name, np.arange(world.shape[1]) / frame_rate(job.scene), local)
