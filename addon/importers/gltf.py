"""glTF with physics. Blender imports what is to be seen, and Kiln makes bodies of that."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError
from ...physics_core.formats.gltf.document import Document, linked, save
from ...physics_core.formats.gltf.nodes import Tree
from ...physics_core.formats.gltf.reading import EXTENSIONS, Physics
from ...physics_core.formats.gltf.shape_reading import ShapeReader
from ...physics_core.formats.gltf.target import FIXED_MARK
from ...physics_core.geometry import matrices
from ...physics_core.model import Body, Child, Compound, Plane, Track
from ..export.scenery import blender_doing
from ..read.stage import evaluate
from ..read.transforms import unit_scale
from ..write.importing import add_model

_NODE = "kiln_node"  # the custom property by which a node's object or bone is found again


def add_gltf(scene: bpy.types.Scene, path: Path, document: Document, physics: Physics) -> list[str]:
    """Returns warnings."""
    owners = _scenery(scene, path, document)
    world = physics.world.copy()
    world[:, :3, 3] /= unit_scale(scene)
    bodies = {body.id: body for body in physics.model.bodies}
    hosts: dict[str, bpy.types.Object] = {}
    for name, node in physics.nodes.items():  # parents first
        if node in owners and not isinstance(bodies[name].shape, Plane):
            hosts[name] = _host(scene, owners[node], bodies[name], world[node])
            if not isinstance(shape := bodies[name].shape, Compound):
                bodies[name] = replace(bodies[name], shape=Compound((Child(shape),)))
    model = replace(physics.model, bodies=tuple(bodies.values()))
    return list(add_model(scene, model, hosts))


def _scenery(scene: bpy.types.Scene, path: Path, document: Document) -> dict[int, Any]:
    """The object or pose bone of each node, less the nodes that are there only for physics."""
    shapes = ShapeReader(document, Tree(document))
    _keep_scenery(document, path)
    before = set(bpy.data.objects)
    with tempfile.TemporaryDirectory() as folder:
        save(document, draft := Path(folder, "scenery.glb"))
        try:
            with blender_doing("Blender cannot read it"):
                bpy.ops.import_scene.gltf(filepath=str(draft))
        except KilnError:
            shapes.check_meshes()  # since Blender does not say where the fault is
            raise
    owners = {}
    for ob in set(bpy.data.objects) - before:
        bones = [*ob.pose.bones, *ob.data.bones] if ob.pose else []
        for owner in ob, *bones:
            if (node := owner.pop(_NODE, None)) is not None:
                owners[node] = ob.pose.bones[owner.name] if owner is not ob else ob
    evaluate(scene)
    return owners


def _keep_scenery(document: Document, path: Path) -> None:
    """Cuts the other nodes out of the tree. Blender makes objects even of nodes in no scene."""
    root, tree = document.root, Tree(document)
    wanted = {i for i in tree.in_scene if _is_seen(tree.nodes[i].value)}
    for seen in (tree.nodes[i] for i in wanted):
        for name, listed in ("mesh", "meshes"), ("skin", "skins"), ("camera", "cameras"):
            if seen[name]:
                seen[name].index_in(document[listed])
    users = [joint for skin in document["skins"] for joint in skin["joints"]]
    users += [skin["skeleton"] for skin in document["skins"] if skin["skeleton"]]
    targets = [c["target"] for each in document["animations"] for c in each["channels"]]
    users += [target["node"] for target in targets if target["node"]]
    wanted.update(user.index_in(document["nodes"]) for user in users)
    for node in reversed(tree.order):
        if node in wanted and tree.parents[node] is not None:
            wanted.add(tree.parents[node])  # type: ignore[arg-type]
    numbers = {old: new for new, old in enumerate(sorted(wanted))}
    for old in numbers:
        node = root["nodes"][old]
        node["children"] = [numbers[child] for child in tree.children[old] if child in numbers]
        extras = node.get("extras") if isinstance(node.get("extras"), dict) else {}
        node["extras"] = {k: v for k, v in extras.items() if k != FIXED_MARK} | {_NODE: old}
    for skin in root.get("skins", ()):
        skin["joints"] = [numbers[joint] for joint in skin.get("joints", ())]
        skin.pop("skeleton", None)
    for target in targets:
        if target["node"]:
            target.value["node"] = numbers[target.value["node"]]
    root["nodes"] = [root["nodes"][old] for old in numbers]
    root["scene"] = 0
    root["scenes"] = [{"nodes": [numbers[i] for i in numbers if tree.parents[i] is None]}]
    required = [name.value for name in document["extensionsRequired"]]
    root["extensionsRequired"] = [name for name in required if name not in EXTENSIONS]
    for image in document["images"]:  # the draft is in another folder
        if isinstance(uri := image["uri"].value, str) and not uri.startswith("data:"):
            image.value["uri"] = quote(linked(path, uri).absolute().as_posix())


def _is_seen(node: dict) -> bool:
    others = (node.get("extensions") or {}).keys() - set(EXTENSIONS)
    return bool(others or node.keys() & {"mesh", "camera"})


def _host(scene: bpy.types.Scene, owner: Any, body: Body, world: np.ndarray) -> bpy.types.Object:
    """The object that is to be the body: the node's own, unless that is scaled or is a bone."""
    frame = matrices.rigid(world)
    driven = body.type == "dynamic" or Track in (type(body.position), type(body.rotation))
    if isinstance(owner, bpy.types.PoseBone):
        host = _new_empty(body.id, owner.id_data, None, frame)
        rest = owner.id_data.matrix_world @ owner.matrix
        owner.constraints.new("COPY_TRANSFORMS").target = _new_empty(owner.name, host, host, rest)
        return host
    if driven and owner.animation_data:
        owner.animation_data.action = None  # its clips stay in the NLA
    if Track in (type(body.position), type(body.rotation)):
        owner.parent = None  # the keys are in the world
    if abs(frame - world).max() < 1e-5:
        if driven:
            owner.matrix_world = Matrix(world.tolist())
        return owner
    if not driven:
        return _new_empty(f"{body.id} body", owner, owner, frame)
    host = _new_empty(f"{body.id} body", owner, owner.parent, frame)
    _mount(owner, host, world)
    return host


def _new_empty(name: str, beside: Any, parent: Any, world: Any) -> bpy.types.Object:
    ob = bpy.data.objects.new(name, None)
    ob.empty_display_size = 0.1
    beside.users_collection[0].objects.link(ob)
    _mount(ob, parent, world)
    return ob


def _mount(ob: bpy.types.Object, parent: bpy.types.Object | None, world: Any) -> None:
    ob.parent, ob.parent_type = parent, "OBJECT"
    if parent:
        ob.matrix_parent_inverse = parent.matrix_world.inverted()
    ob.matrix_world = Matrix(np.array(world).tolist())
