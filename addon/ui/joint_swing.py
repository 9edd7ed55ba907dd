"""The slider that swings the active joint. It draws a ghost, so the scene stays as it is."""

from contextlib import suppress
from functools import cache
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Context, UILayout

from ...physics_core.errors import KilnError
from .. import api
from ..hooks import Hooks
from ..operators.base import redraw
from ..properties.freedoms import WAYS, Way
from ..read import transforms
from . import shapes
from .bodies import active_role
from .changes import counts
from .joint_settings import label_of
from .later import Later
from .viewport import Uploaded, batch_of, facing_light, over_surfaces, shows_overlays

_COLOR, _OPACITY = np.array([1.0, 0.55, 0.1]), 0.35
_MOST_BODIES = 500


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
    return [_item(way, label_of(joint, way)) for way in api.swinging.swinging_ways(joint)]


def _way_number(swing: Any) -> int:
    """The last that was chosen, if this joint has it."""
    numbers = [item[-1] for item in _way_items(swing, bpy.context)]
    return swing.chosen if swing.chosen in numbers or not numbers else numbers[0]


class KilnSwing(bpy.types.PropertyGroup):
    shown: BoolProperty(
        name="Show Swing", description="Draw the ghost", update=lambda _, __: redraw()
    )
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
    if ways := api.swinging.swinging_ways(context.object.kiln.joint):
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
        for body, matrix in list(
            api.swinging.swung(joint, share, way, shapes.cast_of(scene)).items()
        )[:_MOST_BODIES]:
            if shape := shapes.of(body).shape:
                (points, corners), frame = surface(shape), transforms.rigid(matrix)
                triangles.append((points / unit @ frame[:3, :3].T + frame[:3, 3])[corners])
    return np.vstack(triangles)


def _find_ghost(ob: Any) -> np.ndarray:
    swing = bpy.context.window_manager.kiln_swing
    way = swing.way if api.swinging.swinging_ways(ob.kiln.joint) else None
    return ghost_of(bpy.context.scene, ob, swing.share, way)


def _stamp(_: Any) -> tuple:
    swing = bpy.context.window_manager.kiln_swing
    return counts.edits, swing.share, swing.chosen


def _batch(triangles: np.ndarray) -> Any:
    shades = 0.7 + 0.3 * facing_light(triangles)
    colors = np.c_[np.outer(shades, _COLOR), np.full(len(shades), _OPACITY)]
    return batch_of(gpu.shader.from_builtin("FLAT_COLOR"), "TRIS", pos=triangles, color=colors)


_ghost, _uploaded = Later(_find_ghost, _stamp, pause=0), Uploaded(_batch)


def _draw() -> None:
    context = bpy.context
    swing, scene, ob = context.window_manager.kiln_swing, context.scene, context.object
    if not (swing.shown and active_role(context) == "JOINT" and ob.select_get()):
        return
    if scene.frame_current != scene.frame_start or not shows_overlays():
        return
    if (triangles := _ghost.of(ob)) is None or not len(triangles):
        return
    gpu.state.face_culling_set("BACK")
    with over_surfaces():
        for test in "NONE", "LESS_EQUAL":  # so what is behind other things is fainter
            gpu.state.depth_test_set(test)
            _uploaded.of(triangles).draw(gpu.shader.from_builtin("FLAT_COLOR"))
    gpu.state.face_culling_set("NONE")


HOOKS = Hooks(
    classes=[KilnSwing],
    properties=[(bpy.types.WindowManager, "kiln_swing", PointerProperty(type=KilnSwing))],
    drawings=[(bpy.types.SpaceView3D, "POST_VIEW", _draw)],
    forget=_uploaded.forget,
)
