"""The slider that swings the active joint. It draws a ghost, so the scene stays as it is."""

from contextlib import suppress
from functools import cache
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Context, UILayout
from gpu_extras.batch import batch_for_shader

from ...physics_core.errors import KilnError
from ..api.swinging import swinging_ways, swung
from ..operators.base import redraw
from ..properties.freedoms import WAYS, Way
from ..read import transforms
from ..read.cast import Cast
from . import shapes
from .bodies import active_role
from .drawing import MOST_BODIES
from .events import RELOADS, Handlers
from .joint_settings import label_of
from .overlay import nudged_projection

_COLOR, _OPACITY = np.array([1.0, 0.55, 0.1]), 0.35
_LIGHT = np.array([0.36, -0.48, 0.8])

_batches: dict[int, Any] = {}  # by the joint's session_uid
_handles: list[Any] = []


def _forget(*_: Any) -> None:
    _batches.clear()


def _changed(_: Any, __: Context) -> None:
    _forget()
    redraw()


def _show(swing: Any, context: Context) -> None:
    """A range counts from the first frame's pose."""
    swing.shown = True
    if context.scene.frame_current != context.scene.frame_start:
        context.scene.frame_set(context.scene.frame_start)


@cache  # Blender needs the strings to outlive the call
def _item(way: Way, label: str) -> tuple:
    return way.name, label, "", WAYS.index(way)


def _way_items(_: Any, context: Context) -> list[tuple]:
    if not context or active_role(context) != "JOINT":
        return []
    joint = context.object.kiln.joint
    return [_item(way, label_of(joint, way)) for way in swinging_ways(joint)]


def _way_number(swing: Any) -> int:
    """The last that was chosen, if this joint has it."""
    numbers = [item[-1] for item in _way_items(swing, bpy.context)]
    return swing.chosen if swing.chosen in numbers or not numbers else numbers[0]


class KilnSwing(bpy.types.PropertyGroup):
    shown: BoolProperty(name="Show Swing", description="Draw the ghost", update=_changed)
    share: FloatProperty(
        name="Swing",
        description="Show the body at this share of the joint's range. Nothing is moved",
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
        update=_show,
    )
    chosen: IntProperty()
    way: EnumProperty(
        name="Through",
        items=_way_items,
        get=_way_number,
        set=lambda swing, number: setattr(swing, "chosen", number),
        update=_show,
    )


def draw_slider(layout: UILayout, context: Context) -> None:
    swing = context.window_manager.kiln_swing
    if ways := swinging_ways(context.object.kiln.joint):
        column = layout.column(align=True)
        column.use_property_decorate = False
        row = column.row(align=True)
        row.prop(swing, "share", text="Try Range")
        row.prop(swing, "shown", text="", icon="HIDE_OFF" if swing.shown else "HIDE_ON")
        if len(ways) > 1:
            column.prop(swing, "way")


def ghost_of(scene: Any, joint: Any, share: float, way: str | None) -> np.ndarray:
    """The swung bodies' shapes as triangles, (n, 3, 3), in the world."""
    from ...physics_core.model.surfaces import surface  # slow to import

    unit, triangles = transforms.unit_scale(scene), [np.empty((0, 3, 3))]
    with suppress(KilnError):  # the panels tell of what cannot be drawn
        for body, matrix in list(swung(joint, share, way, Cast(scene)).items())[:MOST_BODIES]:
            if shape := shapes.of(body).shape:
                (points, corners), frame = surface(shape), transforms.rigid(matrix)
                triangles.append((points / unit @ frame[:3, :3].T + frame[:3, 3])[corners])
    return np.vstack(triangles)


def _batch(shader: Any, triangles: np.ndarray) -> Any:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = normals @ _LIGHT / np.linalg.norm(normals, axis=1).clip(1e-30)
    colors = np.c_[np.outer(0.7 + 0.3 * facing, _COLOR), np.full(len(facing), _OPACITY)]
    content = {"pos": triangles.reshape(-1, 3), "color": colors.repeat(3, axis=0)}
    return batch_for_shader(shader, "TRIS", {k: v.astype(np.float32) for k, v in content.items()})


def _draw() -> None:
    context = bpy.context
    swing, scene, ob = context.window_manager.kiln_swing, context.scene, context.object
    if not (swing.shown and active_role(context) == "JOINT" and ob.select_get()):
        return
    if scene.frame_current != scene.frame_start or not context.space_data.overlay.show_overlays:
        return
    shader = gpu.shader.from_builtin("FLAT_COLOR")
    if ob.session_uid not in _batches:
        way = swing.way if swinging_ways(ob.kiln.joint) else None
        _batches[ob.session_uid] = _batch(shader, ghost_of(scene, ob, swing.share, way))
    gpu.state.blend_set("ALPHA")
    gpu.state.face_culling_set("BACK")
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(nudged_projection(context.region_data))
        for test in "NONE", "LESS_EQUAL":  # so what is behind other things is fainter
            gpu.state.depth_test_set(test)
            _batches[ob.session_uid].draw(shader)
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


_HANDLERS = Handlers(
    **dict.fromkeys(("depsgraph_update_post", "frame_change_post", *RELOADS), _forget)
)


def register() -> None:
    bpy.utils.register_class(KilnSwing)
    bpy.types.WindowManager.kiln_swing = PointerProperty(type=KilnSwing)
    _HANDLERS.register()
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    _HANDLERS.unregister()
    del bpy.types.WindowManager.kiln_swing
    bpy.utils.unregister_class(KilnSwing)
    _forget()
