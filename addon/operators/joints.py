"""Joins bodies."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context

from .. import api
from ..properties.fields import AXES
from ..properties.joints import CHAIN_TYPES, JOINT_TYPES, MOST_LINKS, ORDERS
from ..properties.objects import role_of
from .base import (
    KilnOperator,
    counted,
    described,
    editable_scene,
    make_active,
    object_mode,
    some_targets,
    targets,
)
from .joint_handles import KILN_OT_drag_limit


def _one_or_two(context: Context) -> str | None:
    if 1 <= len(some_targets(context)) <= 2:
        return None
    return "Select two objects to join, or one to join to the world"


class KILN_OT_add_joint(KilnOperator):
    """Join the two selected objects, or one to the world"""

    bl_idname = "kiln.add_joint"
    bl_label = "Add Joint"
    needs = (object_mode, editable_scene, _one_or_two)

    type: EnumProperty(
        name="Type",
        description="The motion that the joint allows",
        items=JOINT_TYPES,
        default="HINGE",
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return f"{cls.__doc__}.\n{described(JOINT_TYPES, properties.type)}"

    def run(self, context: Context) -> None:
        # Its limits are the next thing to set.
        make_active(context, api.add_joint(targets(context), self.type))


def _curve_and_link(context: Context) -> tuple[Any, Any]:
    """A curve that is no body, with at most one other object, is a path to lay links along."""
    objects = some_targets(context)
    paths = [ob for ob in objects if ob.type == "CURVE" and role_of(ob) == "NONE"]
    if not paths or len(objects) > 2:
        return None, None
    return paths[-1], next((ob for ob in objects if ob != paths[-1]), None)


def _links_or_curve(context: Context) -> str | None:
    if len(some_targets(context)) > 1 or _curve_and_link(context)[0]:
        return None
    return "Select the objects to chain, or a curve to lay links along"


class KILN_OT_add_chain(KilnOperator):
    """Join the selected objects one after another, or lay links along a selected curve"""

    bl_idname = "kiln.add_chain"
    bl_label = "Add Chain"
    needs = (object_mode, editable_scene, _links_or_curve)

    type: EnumProperty(
        name="Joints", description="Between the links", items=CHAIN_TYPES, default="BALL"
    )
    order: EnumProperty(
        name="Order", description="In which the objects are joined", items=ORDERS[:2]
    )
    count: IntProperty(
        name="Links",
        description="Along each spline",
        default=20,
        min=1,
        soft_max=200,
        max=MOST_LINKS,
    )
    axis: EnumProperty(
        name="Link Axis",
        description="The link's axis that lies along the curve",
        items=[("LONGEST", "Longest", "The one along which it is longest", 3), *AXES],
        default="LONGEST",
    )
    overlap: FloatProperty(
        name="Overlap",
        description="The share of a link inside the next",
        min=0,
        max=0.49,
        subtype="FACTOR",
    )
    twist: FloatProperty(name="Twist", description="From one link to the next", subtype="ANGLE")
    pin_start: BoolProperty(
        name="Pin Start", description="Join the first link to the world", default=True
    )
    pin_end: BoolProperty(name="Pin End", description="Join the last link to the world")

    def run(self, context: Context) -> str:
        curve, link = _curve_and_link(context)
        pins = {"pin_start": self.pin_start, "pin_end": self.pin_end}
        if not curve:
            joints = api.add_chain(targets(context), self.type, self.order, **pins)
            return f"Added {counted(len(joints), 'joint')}"
        axis = None if self.axis == "LONGEST" else self.axis
        shape = {"count": self.count, "axis": axis, "overlap": self.overlap, "twist": self.twist}
        return (
            f"Laid {counted(len(api.lay_chain(curve, link, self.type, **shape, **pins)), 'link')}"
        )

    def draw(self, context: Context) -> None:
        curve, link = _curve_and_link(context)
        own = ("axis", "overlap", "twist") if link else ("count",) if curve else ("order",)
        self.layout.use_property_split = True
        for name in "type", *own, "pin_start", "pin_end":
            self.layout.prop(self, name)


CLASSES = (KILN_OT_add_joint, KILN_OT_add_chain, KILN_OT_drag_limit)
