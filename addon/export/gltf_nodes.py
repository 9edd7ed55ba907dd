"""Which object or bone each node that Blender has exported stands for, and where it is."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...physics_core.formats.gltf.document import Document
from ...physics_core.formats.gltf.nodes import Tree
from ...physics_core.formats.targets import Axes
from ..read.cast import instanced_collection
from ..read.stage import Stage


def nodes_by_owner(document: Document, objects: Iterable[bpy.types.Object]) -> dict[Any, int]:
    """Names alone will not do: a bone, an instance or a linked object may share an object's."""
    tree, named = Tree(document), defaultdict(list)
    for ob in objects:
        named[ob.name].append(ob)
    owners: dict[int | None, Any] = {None: None}
    nodes: dict[Any, int] = {}
    for index in tree.order:
        if tree.parents[index] not in owners:
            continue
        node, above = tree.nodes[index].value, owners[tree.parents[index]]
        name, holder = node.get("name", ""), above and above.id_data
        bone = holder.pose.bones.get(name) if holder and holder.pose else None
        candidates = [ob for ob in named[name] if ob.parent == holder]
        if not (holder and instanced_collection(holder)):
            candidates += named[name]
        if bone and "mesh" not in node:
            candidates.insert(0, bone)
        if owner := next((each for each in candidates if each not in nodes), None):
            owners[index], nodes[owner] = owner, index
    return nodes


def node_matrices(stage: Stage, owners: list, axes: Axes, scale: float) -> np.ndarray:
    """In the file's world, on the current frame. `scale` is from Blender's units to the file's."""
    change = axes.matrix
    world = change @ stage.matrices([owner.id_data for owner in owners])
    for row, owner in enumerate(owners):
        if isinstance(owner, bpy.types.PoseBone):  # Blender leaves a bone's own axes as they are
            world[row] = world[row] @ np.array(owner.matrix) @ change
    world = world @ change.T
    world[:, :3, 3] *= scale
    return world


def hide_meshes(document: Document, nodes: Iterable[int]) -> None:
    for index in nodes:
        for name in "mesh", "skin", "weights":
            document.root["nodes"][index].pop(name, None)
