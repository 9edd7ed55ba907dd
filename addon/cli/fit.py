"""`kiln fit`."""

import argparse
from dataclasses import fields
from typing import Any

from ...physics_core import files
from ...physics_core.fitting.limits import MAX_HULL_VERTICES, MAX_PIECES, SHAPES
from .command import (
    KILN_ENDING,
    LENGTH,
    Command,
    Task,
    count_type,
    ending,
    number_type,
    progress_line,
)

# Blender turns these to Z up as it imports them, and an .obj of their colliders turns them back.
_Y_UP_ENDINGS = (".obj", ".glb", ".gltf", ".fbx", ".abc")


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--shape", type=str.lower, choices=SHAPES, default="auto", help="default: auto")
    add("--tolerance", help="default: 1%% of each mesh's diagonal; a mesh stays exact", **LENGTH)
    add("--loose-parts", action="store_true", help="fit each separate piece by itself")
    add("--merge", action="store_true", help="fit all objects as one")
    add("--max-parts", type=count_type(1, MAX_PIECES), metavar="N", help="for parts and auto")
    add("--max-vertices", type=count_type(4, MAX_HULL_VERTICES), metavar="N", help="of a hull (64)")
    add("--planes", type=int, choices=(6, 10, 14, 18, 26), help="of a k-DOP (18)")
    add("--best-axes", action="store_true", help="turn a k-DOP like the smallest box")
    add(
        "--direction",
        dest="directions",
        action="append",
        nargs=3,
        type=number_type(float, "a number"),
        metavar=("X", "Y", "Z"),
        help="of a pair of a k-DOP's planes; give three or more",
    )
    add("--weld", dest="weld_distance", help="for a mesh (0.0001)", **LENGTH)
    add("--keep-buried", dest="drop_buried", action="store_false", help="for a mesh")
    add("--one-sided", dest="two_sided", action="store_false", help="for a mesh")
    add("--thickness", help="of a mesh", **LENGTH)


def _run(task: Task, options: argparse.Namespace) -> None:
    import bpy

    from ...physics_core.formats import kiln_json
    from .. import api
    from ..api.fitting import missed_tolerance, plan_fit
    from ..properties.objects import role_of
    from ..read.fits import generated_in
    from .documents import save_blend

    scene = bpy.context.scene
    given = {entry.name: getattr(options, entry.name) for entry in fields(api.Recipe)}
    recipe = api.Recipe(**{name: value for name, value in given.items() if value is not None})
    objects = [ob for ob in scene.objects if ob.visible_get() and role_of(ob) != "PART"]
    objects = [ob for ob in objects if not _is_path(ob)]
    for ob in objects:
        if not ob.is_editable:
            task.warn(f'"{ob.name_full}" is linked, so it was not fitted')
    objects = sorted((ob for ob in objects if ob.is_editable), key=lambda ob: ob.name, reverse=True)
    fitting = plan_fit(objects, recipe, options.merge, False, scene)
    with progress_line() as progress:
        fits = fitting.finish(progress)[::-1]
    task.seconds["fit"], task.facts["fits"] = fitting.seconds, []
    generated = generated_in(scene)
    for each in fits:
        owner = each.id_data
        facts = {"object": owner.name, "parts": len(generated[owner])}
        facts |= {
            "uncovered": each.uncovered,
            "filled": each.filled,
            "tolerance": each.tolerance or None,
        }
        task.facts["fits"].append(facts)
        if missed_tolerance(each):
            worst = max(each.uncovered, each.filled)
            task.warn(f'"{owner.name}" is off by {worst:.3g} m, and not within the tolerance')

    assert task.target
    if ending(task.target) == ".obj":
        _save_obj(task, [each.id_data for each in fits])
    elif ending(task.target) == KILN_ENDING:
        kiln_json.save(api.read_model(), task.target)
    else:
        save_blend(task.target)
    uncovered, filled = (
        max(getattr(each, name) for each in fits) for name in ("uncovered", "filled")
    )
    count = sum(facts["parts"] for facts in task.facts["fits"])
    print(
        f"{task.target}: {count:,} collider{'s' * (count != 1)}, at most "
        f"{uncovered:.3g} m uncovered and {filled:.3g} m filled"
    )


def _is_path(ob: Any) -> bool:
    """A curve with no faces, which is there to be followed and not to be hit."""
    import bpy

    if ob.type != "CURVE":
        return False
    evaluated = ob.evaluated_get(bpy.context.evaluated_depsgraph_get())
    bare = not evaluated.to_mesh().polygons
    evaluated.to_mesh_clear()
    return bare and not any(modifier.type == "NODES" for modifier in ob.modifiers)


def _save_obj(task: Task, owners: list[Any]) -> None:
    import bpy

    from ...physics_core.formats import obj
    from ...physics_core.formats.targets import Y_UP
    from ...physics_core.model.surfaces import placed, surface
    from ..read.fits import FitReader

    reader, meshes = FitReader(bpy.context.scene), []
    for owner in owners:
        frame = reader.frame(owner)
        for i, child in enumerate(reader.colliders(owner, reader.generated[owner])):
            vertices, triangles = surface(child.shape)
            vertices = placed(vertices, child.pose) / reader.unit @ frame[:3, :3].T + frame[:3, 3]
            if ending(task.source) in _Y_UP_ENDINGS:
                vertices = Y_UP.point(vertices)
            meshes.append((f"{owner.name}_{i:02}", vertices, triangles))
    assert task.target
    files.write_bytes(task.target, obj.encode(meshes))


COMMAND = Command(
    "Generate colliders for every visible mesh.",
    _run,
    _add_arguments,
    (".blend", KILN_ENDING, ".obj"),
)
