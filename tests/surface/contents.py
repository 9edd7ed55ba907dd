"""What an open .blend holds, as plain data to remember and to compare."""

import bpy
from kiln.addon import api
from listing import is_group, roots


def _settings(path, owner, props):
    for prop in props:
        name = prop.identifier
        if name == "rna_type" or not owner.is_property_set(name, ghost=False):
            continue
        value, place = getattr(owner, name), f"{path}.{name}"
        if not is_group(prop):
            is_array = getattr(prop, "is_array", False)
            yield place, list(value) if is_array else getattr(value, "name", value)
        elif prop.type == "POINTER":
            yield from _settings(place, value, prop.fixed_type.properties)
        else:
            for index, item in enumerate(value):
                yield from _settings(f"{place}[{index}]", item, prop.fixed_type.properties)


def settings():
    """Each of Kiln's properties that is set, by its path."""
    data = bpy.data
    blocks = *data.scenes, *data.objects, *data.materials, *data.collections, *data.actions
    owners, props = {}, roots()
    for block in *blocks, *data.node_groups, *data.sounds, data.scenes[0].collection:
        kind = next(base.__name__ for base in type(block).__mro__ if base.__name__ in props)
        owners[f"{kind} {block.name}"] = kind, block
        for bone in block.pose.bones if getattr(block, "pose", None) else ():
            owners[f"PoseBone {block.name}/{bone.name}"] = "PoseBone", bone
    found = (_settings(path, owner, props[kind]) for path, (kind, owner) in owners.items())
    return {place: value for each in found for place, value in each}


def _places(scene):
    scene.frame_set(scene.frame_end)
    graph, places = bpy.context.evaluated_depsgraph_get(), {}
    for ob in scene.objects:
        places[ob.name] = [x for row in ob.matrix_world[:3] for x in row]
        for bone in ob.pose.bones if ob.pose else ():
            places[f"{ob.name}/{bone.name}"] = list(bone.tail)
        if ob.type == "MESH" and ob.kiln.role in ("SOFT", "WATER"):
            vertices = ob.evaluated_get(graph).data.vertices
            places[f"{ob.name} vertices"] = [x for v in vertices[:16] for x in v.co]
    return {name: [round(x, 5) for x in values] for name, values in places.items()}


def takes():
    """Where all ends up, and the events: as opened, in each take, and in the set-up."""
    scene = bpy.context.scene
    seen = {"as opened": _places(scene)}
    for take in scene.kiln.takes:
        api.show_take(take)
        seen[take.name] = _places(scene) | {"events": api.events(take).plain()}
    api.edit_setup()
    return seen | {"set-up": _places(scene)}
