"""Adds water."""

from bpy.types import Context

from .. import api
from ..properties.objects import role_of
from .base import KilnOperator, editable_scene, make_active, object_mode, targets


class KILN_OT_add_water(KilnOperator):
    """Make water of the selected meshes that have no physics, or add a pool at the 3D cursor"""

    bl_idname = "kiln.add_water"
    bl_label = "Add Water"
    needs = (object_mode, editable_scene)

    def run(self, context: Context) -> None:
        plain = [ob for ob in targets(context) if role_of(ob) == "NONE" and ob.type == "MESH"]
        waters = api.add_water(plain, context.scene.cursor.location)
        if not plain:
            make_active(context, waters[0])


CLASSES = (KILN_OT_add_water,)
