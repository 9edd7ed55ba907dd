"""Finds what would stop a bake, or make it surprising. A new check is one row in CHECKS."""

import re
from collections.abc import Callable, Iterable, Iterator

import bpy

from ...physics_core.errors import KilnError
from ...physics_core.model import Model
from ..properties.migrations import blocks_with_settings, current_version
from ..read.animation import may_move, moves_itself
from ..read.cast import Cast, body_of, can_be
from ..read.glue import is_piece
from ..read.scene import read_scene
from ..read.shapes import subject
from ..read.stage import staged
from ..write.switching import setup_shown
from ..write.takes import check_keyable
from .arguments import Scene
from .bodies import needs_ground
from .collider_checks import COLLIDER_CHECKS
from .findings import Finding
from .models import shapes_of


def check(*, scene: Scene | None = None) -> list[Finding]:
    """Errors first. The scene is left as it was."""
    scene = scene or bpy.context.scene
    with setup_shown(scene):
        model, findings = _read(scene)
        for function in CHECKS:
            findings.extend(function(scene, model))
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.severity != "ERROR")


def obstacles(scene: Scene, dynamic: list[bpy.types.Object]) -> Iterator[Finding]:
    """What keeps a readable scene from being baked."""
    world = scene.rigidbody_world
    if not dynamic:
        own = any(ob.rigid_body for ob in scene.objects)
        fix = "adopt Blender's own rigid bodies" if own else "make an object a dynamic body"
        yield Finding("nothing-dynamic", "ERROR", f"There is nothing to bake; {fix} first")
    for ob in dynamic:
        try:
            check_keyable(ob)
        except KilnError as error:
            yield Finding("linked", "ERROR", str(error), ob.name)
        if world and world.enabled and world.collection and ob.rigid_body:
            message = "is also one of Blender's own rigid bodies, which override keys; press Adopt"
            yield Finding("two-solvers", "ERROR", f"{subject(ob)} {message}", ob.name)


def _read(scene: Scene) -> tuple[Model | None, list[Finding]]:
    cast = Cast(scene)
    try:
        reading = read_scene(scene)
    except KilnError as error:
        # Reading stops at the first fault, so the other bodies' shapes are tried one by one.
        with staged(scene, cast.objects, scene.frame_start):
            shapes = shapes_of(cast.bodies, scene=scene).values()
        messages = [str(fault) for fault in (error, *shapes) if isinstance(fault, KilnError)]
        return None, list(_about_their_subjects(cast, "unreadable", "ERROR", messages))
    return reading.model, list(_about_their_subjects(cast, "reading", "WARNING", reading.warnings))


def _about_their_subjects(
    cast: Cast, check: str, severity: str, messages: Iterable[str]
) -> Iterator[Finding]:
    """A message that is about an object starts with its name, in quotes."""
    names = {ob.name_full: ob.name for ob in cast.objects}
    for message in messages:
        start = message.find('"') + 1
        quoted = (message[start : end.start()] for end in re.finditer('"', message))
        yield Finding(check, severity, message, next((names[q] for q in quoted if q in names), ""))


def _bakeable(scene: Scene, _: Model | None) -> Iterator[Finding]:
    cast = Cast(scene)
    dynamic = cast.baked + cast.softs
    for finding in obstacles(scene, dynamic):
        if finding.check != "nothing-dynamic":  # a level with only its collision is sound
            yield finding


def _nothing_to_land_on(scene: Scene, model: Model | None) -> Iterator[Finding]:
    if model and model.gravity != (0, 0, 0) and needs_ground(scene=scene):
        yield Finding("no-ground", "WARNING", "Nothing is fixed, so all will fall; add a ground")


def _parts(scene: Scene, _: Model | None) -> Iterator[Finding]:
    for body, parts in Cast(scene).parts.items():
        for ob in parts:
            if body is None:
                message = "is a part with no body among its parents; parent it to one"
                yield Finding("stray-part", "WARNING", f"{subject(ob)} {message}", ob.name)
            elif moves_itself(ob):
                message = "is a part, so it collides only where it starts; make it a body"
                yield Finding("part-moves", "WARNING", f"{subject(ob)} {message}", ob.name)


def _left_behind(scene: Scene, _: Model | None) -> Iterator[Finding]:
    """Bodies that are seen in one place and collide in another."""
    for ob in Cast(scene).bodies:
        if can_be(ob, "DYNAMIC") or is_piece(ob):
            continue
        carrier = body_of(ob)
        while carrier and not can_be(carrier, "DYNAMIC"):
            carrier = body_of(carrier)
        if carrier:
            message = f'will not collide where "{carrier.name}" carries it; make it a part of that'
            yield Finding("carried", "WARNING", f"{subject(ob)} {message}", ob.name)
        elif not can_be(ob, "ANIMATED") and may_move(ob):
            message = "is fixed, so it collides only where it starts; make it animated"
            yield Finding("fixed-moves", "WARNING", f"{subject(ob)} {message}", ob.name)


def _newer_file(_: Scene, __: Model | None) -> Iterator[Finding]:
    if any(block.kiln_version > current_version() for block in blocks_with_settings()):
        yield Finding("newer", "WARNING", "A newer Kiln saved this file; update to read all of it")


# Each is given the scene, showing its set-up, and its Model, or None if that cannot be read.
CHECKS: list[Callable[[Scene, Model | None], Iterable[Finding]]] = [
    _bakeable,
    _nothing_to_land_on,
    _parts,
    _left_behind,
    _newer_file,
    *COLLIDER_CHECKS,
]
