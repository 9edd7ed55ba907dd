"""The geometry nodes that play a mesh animation, with no add-on.

All frames lie end to end in the vertices of one mesh, which is in no scene. Each frame reads only
its own stretch of them, so playing costs the same however long the take is.
"""

from typing import Any

import bpy
import numpy as np

_SHARP = np.radians(40)


def new_player(
    name: str,
    positions: np.ndarray,
    first: int,
    loops: bool,
    in_world: bool,
    blank: Any = None,
    *,
    dressed: bool = False,
    curves: bool = False,
) -> bpy.types.NodeTree:
    """`positions` are [frame, vertex, 3]. `blank` is a mesh to move in place of the object's.

    If that is `dressed`, it has materials of its own. With `curves`, the object is hair curves.
    """
    frames, count = positions.shape[:2]
    store = bpy.data.meshes.new(f"{name} frames")
    store.vertices.add(frames * count)
    store.attributes["position"].data.foreach_set("vector", positions.ravel())

    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for way in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    nodes = _Nodes(tree)
    geometry = nodes.add("NodeGroupInput")[0]
    if blank and dressed:
        geometry = nodes.geometry_of(blank)
    elif blank:
        geometry = _replaced(nodes, geometry, nodes.geometry_of(blank))

    time = nodes.math("SUBTRACT", nodes.add("GeometryNodeInputSceneTime")["Frame"], first)
    if loops:
        time = nodes.math("FLOORED_MODULO", time, frames - 1)
    time = nodes.math("MINIMUM", nodes.math("MAXIMUM", time, 0), frames - 1)
    stored, index = nodes.geometry_of(store), nodes.add("GeometryNodeInputIndex")[0]
    position = nodes.add("GeometryNodeInputPosition")[0]

    def on_frame(rounding: str) -> Any:
        row = nodes.math(rounding, time)
        # As integers, since a float cannot count past 16 million.
        at = nodes.add("FunctionNodeIntegerMath", row, count, index, operation="MULTIPLY_ADD")
        sampling = "GeometryNodeSampleIndex"
        return nodes.add(sampling, stored, position, at[0], data_type="FLOAT_VECTOR")[0]

    before, after = on_frame("FLOOR"), on_frame("CEIL")
    step, share = nodes.vector("SUBTRACT", after, before), nodes.math("FRACT", time)
    place = nodes.vector("MULTIPLY_ADD", step, share, before)
    if in_world:
        own = nodes.add("GeometryNodeObjectInfo", nodes.add("GeometryNodeSelfObject")[0])
        inverse = nodes.add("FunctionNodeInvertMatrix", own["Transform"])[0]
        place = nodes.add("FunctionNodeTransformPoint", place, inverse)[0]
    # A mesh that has gained or lost vertices since is left as it is, and not scrambled.
    fits = nodes.math(
        "COMPARE", nodes.point_count(geometry, "CURVE" if curves else "MESH"), count, 0.5
    )
    nodes.add("NodeGroupOutput", nodes.add("GeometryNodeSetPosition", geometry, fits, place)[0])
    return tree


def new_blank(name: str, vertices: np.ndarray, faces: np.ndarray, uvs: np.ndarray | None) -> Any:
    mesh = bpy.data.meshes.new(f"{name} faces")
    mesh.from_pydata(vertices, [], faces.tolist(), shade_flat=False)
    mesh.set_sharp_from_angle(angle=_SHARP)
    if uvs is not None:
        mesh.uv_layers.new().uv.foreach_set("vector", uvs[faces].astype(np.float32).ravel())
    return mesh


def blocks_of(tree: bpy.types.NodeTree) -> list[bpy.types.ID]:
    """The player, and the objects and meshes that only it uses."""
    sockets = (node.inputs[0] for node in tree.nodes if node.type == "OBJECT_INFO")
    holders = [ob for socket in sockets if (ob := socket.default_value) and ob.users == 1]
    return [tree, *holders, *(ob.data for ob in holders if ob.data and ob.data.users == 1)]


def _replaced(nodes: "_Nodes", own: Any, blank: Any) -> Any:
    """Joining the two first gives `blank` the object's materials, whatever they are by then."""
    joined = nodes.add("GeometryNodeJoinGeometry", blank)[0]
    nodes.tree.links.new(own, joined.node.inputs[0])  # a later link comes first
    index = nodes.add("GeometryNodeInputIndex")[0]
    old = nodes.math("LESS_THAN", index, nodes.point_count(own))
    rest = nodes.add("GeometryNodeDeleteGeometry", joined, old)[0]
    return nodes.add("GeometryNodeSetMaterialIndex", rest)[0]


class _Nodes:
    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, *inputs: Any, **settings: str) -> Any:
        """Returns the new node's outputs. An input is a socket or a value."""
        node = self.tree.nodes.new(kind)
        column, row = divmod(len(self.tree.nodes) - 1, 3)
        node.location = 200 * column, -250 * row
        for name, setting in settings.items():
            setattr(node, name, setting)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node.outputs

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.add("ShaderNodeMath", *inputs, operation=operation)[0]

    def vector(self, operation: str, *inputs: Any) -> Any:
        return self.add("ShaderNodeVectorMath", *inputs, operation=operation)[0]

    def point_count(self, geometry: Any, kind: str = "MESH") -> Any:
        return self.add("GeometryNodeAttributeDomainSize", geometry, component=kind)["Point Count"]

    def geometry_of(self, mesh: bpy.types.Mesh) -> Any:
        holder = bpy.data.objects.new(mesh.name, mesh)
        return self.add("GeometryNodeObjectInfo", holder)["Geometry"]
