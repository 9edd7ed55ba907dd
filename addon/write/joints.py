"""The Empty that stands for a joint."""

import bpy


def new_joint_object(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    ob = bpy.data.objects.new(name, None)
    ob.empty_display_type, ob.show_in_front = "SINGLE_ARROW", True
    ob.kiln.role = "JOINT"
    collection.objects.link(ob)
    return ob
