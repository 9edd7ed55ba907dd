"""`kiln ragdoll`."""

import argparse
import time

from .command import Command, Task, number_type


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mass",
        type=number_type(float, "a mass above zero", 0),
        metavar="KG",
        help="of each character (default: its volume at the density of water)",
    )
    parser.add_argument(
        "--shape",
        type=str.lower,
        choices=("auto", "capsule", "box", "hull"),
        default="auto",
        help="of the limbs (default: the cheapest that follows the skin)",
    )


def _run(task: Task, options: argparse.Namespace) -> None:
    import bpy

    from .. import api
    from ..read.rigs import armature_of
    from .documents import save_blend

    objects = sorted(bpy.context.scene.objects, key=lambda ob: ob.name_full)
    armatures = [ob for ob in objects if ob.type == "ARMATURE"]
    # Beside a skinned armature, a bare one is a metarig or a source of retargeted motion.
    skinned = {armature_of(ob) for ob in objects if ob.type == "MESH"}
    generated = [ob for ob in armatures if "rig_id" in ob.data]
    armatures = [ob for ob in armatures if ob in skinned] or generated or armatures
    if not armatures:
        raise api.KilnError("There is no armature in it; give a file with a rigged character")
    started = time.perf_counter()
    reports = [api.add_ragdoll(ob, options.mass, options.shape) for ob in armatures]
    task.seconds["fit"] = time.perf_counter() - started
    for warning in (warning for report in reports for warning in report.warnings):
        task.warn(warning)
    task.facts["ragdolls"] = [
        {
            "armature": report.armature.name,
            "limbs": list(report.limbs),
            "humanoid": report.humanoid,
            "mass": report.armature.kiln.ragdoll.mass,
            "covered": report.covered,
            "error": report.error,
        }
        for report in reports
    ]
    assert task.target
    save_blend(task.target)
    for report in reports:
        kind = "a humanoid" if report.humanoid else "a creature"
        print(
            f'{task.target}: "{report.armature.name}" is {kind} of {len(report.limbs)} limbs, '
            f"which cover {report.covered:.0%} of its skin"
        )


COMMAND = Command("Make each rigged character a ragdoll.", _run, _add_arguments, (".blend",))
