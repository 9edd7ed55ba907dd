"""Forces. One rides on the nearest body among its parents, and its vectors are in its own axes."""

from typing import Any, NamedTuple

import bpy

from ...physics_core import model
from .fields import choice, flag, number, pointer, vector
from .triggers import delay_field, mask_field, trigger_pointer


class ForceKind(NamedTuple):
    number: int  # files store it
    label: str
    description: str
    record: type[model.Force]
    settings: tuple[str, ...]  # each is the record's field of that name, unless it is in FIELDS
    is_blow: bool = False


FORCE_KINDS = {
    "PUSH": ForceKind(
        0,
        "Push",
        "A lasting force and torque at a point of a body",
        model.Push,
        ("force", "torque", "centered", "turns"),
    ),
    "IMPULSE": ForceKind(
        1,
        "Impulse",
        "One blow at a point of a body",
        model.Impulse,
        ("impulse", "angular_impulse", "centered", "turns"),
        is_blow=True,
    ),
    "EXPLOSION": ForceKind(
        2,
        "Explosion",
        "One blow on every surface that it can see",
        model.Explosion,
        ("blast", "radius", "blocked"),
        is_blow=True,
    ),
    "WIND": ForceKind(
        3,
        "Wind",
        "Air that drags on bodies by their exposed area",
        model.Wind,
        ("velocity", "drag", "density", "reach"),
    ),
    "ATTRACTOR": ForceKind(
        4,
        "Attractor",
        "Pulls bodies toward a point, or pushes them away",
        model.Attractor,
        ("strength", "per_mass", "falloff", "core", "reach"),
    ),
    "CONVEYOR": ForceKind(
        5,
        "Conveyor",
        "Makes a body's surface slide along, and carry what lies on it",
        model.Conveyor,
        ("velocity", "turns"),
    ),
    "FIELD": ForceKind(
        6,
        "Field",
        "Acts like Blender's own Force or Wind field",
        model.Field,
        ("strength", "flow", "radial", "inverse_square", "source", "side", "spread")
        + ("along", "across"),
    ),
    "SHOT": ForceKind(
        20,
        "Shot",
        "A bullet along its arrow, which strikes the first body in its way",
        model.Shot,
        ("shot_impulse", "range"),
        is_blow=True,
    ),
}
FIELDS = {"shot_impulse": "impulse"}
FORCE_TYPES = [(name, k.label, k.description, k.number) for name, k in FORCE_KINDS.items()]


_EITHER_WAY: dict = {"soft_min": -1e5, "soft_max": 1e5}


def _amount(name: str, description: str, default: float = 0.0, **more: Any) -> Any:
    return number(name, description, default, keyable=True, **more)


def _length(name: str, description: str, default: float) -> Any:
    return _amount(name, description, default, min=0.0, subtype="DISTANCE")


def _arrow(name: str, description: str, z: float = 0.0, subtype: str = "XYZ") -> Any:
    return vector(name, description, (0, 0, z), subtype=subtype, keyable=True, **_EITHER_WAY)


def _options(*rows: tuple[str, str]) -> list[tuple]:
    return [(name.upper(), name, text, i) for i, (name, text) in enumerate(rows)]


_SOURCES = _options(("Point", "Its origin"), ("Line", "Its Z axis"), ("Plane", "Its XY plane"))
_SIDES = _options(("Both", "Both sides"), ("Positive", "Toward +Z"), ("Negative", "Toward −Z"))
_SPREADS = _options(
    ("Sphere", "By the distance from its source"),
    ("Tube", "By the distances along and from its Z axis"),
    ("Cone", "By the distance along its Z axis, and the angle from it"),
)


class KilnFalloff(bpy.types.PropertyGroup):
    """In Blender units, or in degrees across a cone."""

    power: _amount("Power", "How quickly it weakens", min=0.0, soft_max=10)
    start: _amount(
        "Start",
        "It has its full strength up to here. In Blender units, or degrees across a cone",
        min=0.0,
    )
    use_end: flag("Set End", "It stops somewhere")
    end: _amount(
        "End",
        "It does nothing past here. In Blender units, or degrees across a cone",
        10.0,
        min=0.0,
    )
    scale: number(
        "Scale", "At a power of 1, it halves this many Blender units from the start", 1.0, min=0.0
    )


class KilnForce(bpy.types.PropertyGroup):
    type: choice("Type", "What it does", FORCE_TYPES, "PUSH")
    enabled: flag("Enabled", "Whether it acts", True, keyable=True)
    use_frame: flag("Set Frame", "Start no sooner than a frame")
    frame: number("Frame", "On which it starts", 1.0, precision=1, step=100)
    trigger: trigger_pointer("Start when a body first enters this")
    delay: delay_field()
    mask: mask_field("Acts On", "The layers of the bodies that it acts on")

    force: _arrow("Force (N)", "Along its own axes", 100.0)
    torque: _arrow("Torque (N·m)", "About its own axes")
    impulse: _arrow("Impulse (N·s)", "Along its own axes", 100.0)
    angular_impulse: _arrow("Turn (N·m·s)", "About its own axes")
    centered: flag("At Center of Mass", "Act through the body's center of mass, and not here")
    turns: flag("Turn with Body", "Turn as the body does, like a rocket's engine", True)
    velocity: _arrow("Velocity", "Along its own axes", 1.0, "VELOCITY")

    blast: _amount(
        "Blast (N·s/m²)",
        "On a surface that faces it from 1 m away",
        1000.0,
        step=1000,
        soft_min=-1e5,
        soft_max=1e5,
    )
    radius: _length("Radius", "It fades out over the last quarter of this", 10.0)
    blocked: flag("Blocked by Bodies", "Walls and bodies shelter what is behind them", True)

    shot_impulse: _amount(
        "Impulse (N·s)",
        "A pistol's is 3, a rifle's 8, and a shotgun's 14",
        10.0,
        soft_min=0,
        soft_max=1000,
    )
    range: _length("Range", "It hits nothing farther away", 1000.0)

    drag: _amount(
        "Drag", "0.47 for a ball, 1.05 for a cube, 1.2 for a plate", 1.0, min=0.0, soft_max=3
    )
    density: _amount("Density (kg/m³)", "Air is 1.2", 1.2, min=0.0, soft_max=1000)
    use_reach: flag("Set Reach", "Act only on bodies whose centers are near")
    reach: _length("Reach", "It does nothing farther away", 10.0)

    strength: _amount(
        "Strength", "In N, at 1 m; or in m/s² if it is per mass", 10.0, soft_min=-1e4, soft_max=1e4
    )
    per_mass: flag("Per Mass", "Move light and heavy bodies alike, as gravity does", True)
    falloff: _amount("Falloff", "0 is the same everywhere, and 2 like gravity", min=0.0, max=10.0)
    core: _length("Core", "Within this, the pull fades to nothing", 0.1)

    flow: _amount("Flow (N·s/m)", "Resists the bodies' speed", soft_min=0, soft_max=1000)
    radial: flag("Radial", "Push away from the source, and not along Z", True)
    inverse_square: flag("Inverse Square", "Also weaken with the square of the distance")
    source: choice("Source", "What distances are measured from", _SOURCES, "POINT")
    side: choice("Side", "Where it acts", _SIDES, "BOTH")
    spread: choice("Spread", "How it weakens", _SPREADS, "SPHERE")
    along: pointer(KilnFalloff)
    across: pointer(KilnFalloff)
