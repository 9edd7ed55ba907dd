"""Drags a joint's limit in the viewport."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Event

from ...physics_core.errors import KilnError
from .. import api
from ..properties.objects import role_of
from .base import KilnOperator, redraw
from .ragdolls import active_limb

_SNAP_ANGLE, _SNAP_LENGTH = math.radians(5), 0.1  # with Ctrl


def active_joint(context: Context) -> "api.joint_ranges.PlacedJoint | None":
    """The object's or limb's joint whose limits can be dragged now."""
    if not (ob := context.object) or not ob.is_editable:
        return None
    with suppress(KilnError):  # one with no size has no handles
        if context.mode == "OBJECT" and role_of(ob) == "JOINT" and ob.select_get():
            return api.joint_ranges.placed_joint(ob)
        if bone := active_limb(context):
            return api.limb_places.placed_limb_joint(bone)
    return None


def nearest_value(
    handle: "api.joint_ranges.Handle", value: float, reach: float, miss: Callable
) -> float:
    """The value within `reach` whose point has the least `miss`.

    Looking only near the last value lets an angle pass 180°, and works on an arc seen edge-on.
    """
    for _ in range(3):
        tried = value + reach * np.linspace(-1, 1, 41)
        value, reach = tried[miss(handle.point(tried)).argmin()].item(), reach / 20
    return value


class KILN_OT_drag_limit(KilnOperator):
    """Drag this limit of the joint. Ctrl snaps it"""

    bl_idname = "kiln.drag_limit"
    bl_label = "Drag Limit"
    bl_options: ClassVar = {"UNDO", "BLOCKING", "INTERNAL"}

    index: IntProperty(min=0, description="Which of the joint's handles")

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (joint := active_joint(context)):
            return {"CANCELLED"}
        self._joint, self._handle = joint, api.joint_ranges.handles_of(joint)[self.index]
        names = self._handle.pair or (self._handle.name,)
        self._before = {name: getattr(joint.settings, name) for name in names}
        self._value = self._before[self._handle.name]
        self._grip = self._pixels(context, self._handle.point(self._value)) - _mouse(event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "MOUSEMOVE":
            self._follow(context, event)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self._set(self._before.values())
            context.area.header_text_set(None)
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            context.area.header_text_set(None)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _follow(self, context: Context, event: Event) -> None:
        handle, aim = self._handle, _mouse(event) + self._grip
        self._value = value = nearest_value(
            handle,
            self._value,
            math.pi / 2 if handle.turns else context.region_data.view_distance / 2,
            lambda points: np.linalg.norm(self._pixels(context, points) - aim, axis=-1),
        )
        if event.ctrl:
            step = _SNAP_ANGLE if handle.turns else _SNAP_LENGTH
            value = round(value / step) * step
        # Dragged past the other limit, it takes that one's part, so they are never reversed.
        self._set(sorted((self._before | {handle.name: value}).values()))
        shown = f"{math.degrees(value):.1f}°" if handle.turns else f"{value:.3f}"
        context.area.header_text_set(f"Limit: {shown}")

    def _set(self, values: Any) -> None:
        for name, value in zip(self._before, values, strict=True):
            setattr(self._joint.settings, name, value)
        redraw()

    def _pixels(self, context: Context, points: np.ndarray) -> np.ndarray:
        view = np.array(context.region_data.perspective_matrix) @ self._joint.matrix
        clip = points @ view[:, :3].T + view[:, 3]
        size = np.array([context.region.width, context.region.height])
        return (clip[..., :2] / clip[..., 3:].clip(1e-9) + 1) * size / 2


def _mouse(event: Event) -> np.ndarray:
    return np.array([event.mouse_region_x, event.mouse_region_y])
