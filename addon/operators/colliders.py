"""Generating colliders, and working on them."""

from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from .. import api, read
from ..properties.fields import AXES
from ..properties.objects import role_of
from .base import KilnOperator, counted, object_mode, selection, targets
from .jobs import JobOperator

# By the owner's session_uid and the fit's uid: the colliders' state, triangles, and their values.
heat_maps: dict[tuple[int, str], tuple[str, np.ndarray, np.ndarray]] = {}


def shown_owner(context: Context) -> Any:
    """The active object or, if that is a generated collider, the one that it was made for."""
    ob = context.object
    return (
        ob.parent
        if ob and read.fits.made_by(ob) and ob.parent and not read.fits.fits_of(ob)
        else ob
    )


def _fitted(context: Context) -> str | None:
    ob = shown_owner(context)
    return None if ob and read.fits.fits_of(ob) else "The active object has no generated colliders"


def _active_part(context: Context) -> str | None:
    return None if context.object and role_of(context.object) == "PART" else "Select a collider"


def _object_or_mesh_mode(context: Context) -> str | None:
    return None if context.mode == "EDIT_MESH" else object_mode(context)


class FitOperator(JobOperator):
    def finish(self, work: "api.fitting.Fitting") -> str:
        fits = work.finish()
        heat_maps.clear()
        for each in fits:
            if api.fitting.missed_tolerance(each):
                self.report({"WARNING"}, f'"{each.id_data.name}" is not within its tolerance')
        # A refit deletes the collider that may have been the active object.
        layer = bpy.context.view_layer
        if fits and not layer.objects.active and fits[-1].id_data.visible_get():
            layer.objects.active = fits[-1].id_data
            fits[-1].id_data.select_set(True)
        return f"Fitted {counted(len({each.id_data for each in fits}), 'object')}"


class KILN_OT_fit(FitOperator):
    """Give the selected objects colliders; in Edit Mode, the selected faces"""

    bl_idname = "kiln.fit"
    bl_label = "Fit Colliders"
    needs = (_object_or_mesh_mode, selection)

    merge: BoolProperty(
        name="Merge",
        description="Fit the selected objects as one, which the active object holds",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str | None:
        return (
            "Fit the selected objects as one, held by the active one"
            if properties.merge
            else cls.__doc__
        )

    def start(self, context: Context) -> "api.fitting.Fitting":
        recipe, editing = (
            read.fits.read_recipe(context.scene.kiln.recipe),
            context.mode == "EDIT_MESH",
        )
        objects = list(context.objects_in_mode) if editing else targets(context)
        if editing:  # Edit Mode's undo knows nothing of new objects
            bpy.ops.object.mode_set(mode="OBJECT")
        return api.fitting.plan_fit(objects, recipe, self.merge, editing, context.scene).start()


class KILN_OT_refit(FitOperator):
    """Fit the selected objects again, each by its own recipe. Moved colliders are replaced too"""

    bl_idname = "kiln.refit"
    bl_label = "Refit"
    needs = (object_mode, _fitted)

    def start(self, context: Context) -> "api.fitting.Fitting":
        return api.fitting.plan_refit(
            [*targets(context), shown_owner(context)], context.scene
        ).start()


class KILN_OT_remove_fits(KilnOperator):
    """Delete these generated colliders"""

    bl_idname = "kiln.remove_fits"
    bl_label = "Remove Colliders"
    needs = (object_mode, _fitted)

    uid: StringProperty(description="Of one fit; empty for all", options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Context) -> None:
        (owner,) = api.fitting.owners(shown_owner(context))
        if self.uid:
            api.fitting.remove_fit(owner, self.uid, context.scene)
        else:
            api.remove_fits([*targets(context), owner])
        context.view_layer.objects.active = owner


class KILN_OT_measure_fits(JobOperator):
    """Measure the colliders as they are now"""

    bl_idname = "kiln.measure_fits"
    bl_label = "Measure"
    needs = (object_mode, _fitted)

    heat_map: BoolProperty(
        name="Heat Map", description="Show the error on the model", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str | None:
        shown = "Show on the model where it is uncovered (red), and where space is filled (blue)"
        return shown if properties.heat_map else cls.__doc__

    def start(self, context: Context) -> "api.colliders.Measuring":
        return api.colliders.Measuring([shown_owner(context)], self.heat_map, context.scene).start()

    def finish(self, work: "api.colliders.Measuring") -> None:
        work.finish()
        heat_maps.clear()
        heat_maps.update(work.maps)


class KILN_OT_hide_heat_map(KilnOperator):
    """Hide the heat map"""

    bl_idname = "kiln.hide_heat_map"
    bl_label = "Hide Heat Map"
    bl_options: ClassVar = {"INTERNAL"}

    def run(self, _: Context) -> None:
        heat_maps.clear()


class KILN_OT_mirror_parts(KilnOperator):
    """Copy the selected colliders to the other side of their object"""

    bl_idname = "kiln.mirror_parts"
    bl_label = "Mirror"
    needs = (object_mode, _active_part)

    axis: EnumProperty(name="Axis", description="The body's axis to mirror along", items=AXES)

    def run(self, context: Context) -> str:
        return f"Mirrored {counted(len(api.mirror_parts(targets(context), self.axis)), 'part')}"


class KILN_OT_make_editable(KilnOperator):
    """Turn the selected colliders into meshes that you can edit, and that a refit keeps"""

    bl_idname = "kiln.make_editable"
    bl_label = "Make Editable"
    needs = (object_mode, _active_part)

    def run(self, context: Context) -> None:
        api.make_editable(targets(context))


class KILN_OT_resize_part(KilnOperator):
    """Move one side of the collider"""

    bl_idname = "kiln.resize_part"
    bl_label = "Resize Collider"
    bl_options: ClassVar = {"REGISTER", "UNDO", "BLOCKING", "INTERNAL"}
    needs = (object_mode, _active_part)

    axis: EnumProperty(
        name="Axis", description="The part's axis that the side faces along", items=AXES
    )
    side: IntProperty(
        name="Side",
        description="1 for the positive side, and -1 for the other",
        default=1,
        min=-1,
        max=1,
    )
    distance: FloatProperty(
        name="Distance",
        description="How far the side moves outward",
        subtype="DISTANCE",
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        api.colliders.resize_part(context.object, self.axis, self.side, self.distance)

    def invoke(self, context: Context, event: Event) -> set[str]:
        ob, view = context.object, (context.region, context.region_data)
        tip, outward = side_of(ob, "XYZ".index(self.axis), self.side)
        step = context.region_data.view_distance / 100
        a, b = (location_3d_to_region_2d(*view, point) for point in (tip, tip + outward * step))
        if a is None or b is None or (b - a).length < 0.5:  # it points at the eye
            return {"CANCELLED"}
        self._per_pixel = (b - a) * step / (b - a).length_squared
        self._mouse = Vector((event.mouse_x, event.mouse_y))
        self._before = ob.location.copy(), ob.scale.copy()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return {"FINISHED"}
        if event.type not in ("MOUSEMOVE", "ESC", "RIGHTMOUSE"):
            return {"RUNNING_MODAL"}
        context.object.location, context.object.scale = self._before
        if event.type != "MOUSEMOVE":
            return {"CANCELLED"}
        context.view_layer.update()
        self.distance = (Vector((event.mouse_x, event.mouse_y)) - self._mouse).dot(self._per_pixel)
        return {"RUNNING_MODAL"} if self.execute(context) == {"FINISHED"} else {"CANCELLED"}


def side_of(part: Any, axis: int, side: int) -> tuple[Vector, Vector]:
    """The middle of one of a primitive's sides, and the way out from it, in the world."""
    low, high = api.colliders.bounds_of(part)
    middle = (low + high) / 2
    middle[axis] = (high if side > 0 else low)[axis]
    return part.matrix_world @ middle, part.matrix_world.col[axis].xyz.normalized() * side


CLASSES = (
    KILN_OT_fit,
    KILN_OT_refit,
    KILN_OT_remove_fits,
    KILN_OT_measure_fits,
    KILN_OT_hide_heat_map,
    KILN_OT_mirror_parts,
    KILN_OT_make_editable,
    KILN_OT_resize_part,
)
