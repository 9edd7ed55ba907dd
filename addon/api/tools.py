"""Setting up vehicles, character movers and colliding cameras. A bake then keys them."""

import math
import re

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ..properties.objects import role_of
from ..properties.tools import DIRECTIONS
from ..read import transforms
from ..read.cast import body_of
from ..read.meshes import GEOMETRY_TYPES
from ..read.shapes import subject
from ..read.stage import staged
from ..read.tools import direction, nearest_direction
from ..write.switching import setup_shown
from .arguments import Objects, Scene, editable
from .bodies import add_bodies, add_parts
from .materials import add_material, set_material

CHARACTER_MASS = 80.0  # kg
TIRE = "Kiln Tire"

_FRONT = re.compile(r"front|(?<![a-z])f[lr]?(?![a-z])", re.IGNORECASE)
_TRACKING = ("TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK")


def add_vehicle(
    chassis: bpy.types.Object,
    wheels: Objects,
    curve: bpy.types.Object | None = None,
    *,
    scene: Scene | None = None,
) -> None:
    """Makes them dynamic bodies. New wheels become rubber cylinders, and the front ones steer.

    The front is where the wheels' names say, or else toward -Y or +X.
    """
    scene = scene or bpy.context.scene
    chassis, *wheels = editable([chassis, *wheels])
    if len(wheels) < 2:
        raise KilnError(
            f'Vehicle "{chassis.name}": it has {("no", "only one")[len(wheels)]} wheel;'
            " select two or more, and then the chassis"
        )
    if curve and curve.type != "CURVE":
        raise KilnError(f"{subject(curve)} is not a curve; pick one")
    _check_roles([chassis, *wheels])
    under = set(chassis.children_recursive).difference(wheels)
    for ob, meshes in (chassis, {chassis, *under}), *((wheel, {wheel}) for wheel in wheels):
        if role_of(ob) != "BODY" and not any(each.type in GEOMETRY_TYPES for each in meshes):
            raise KilnError(f"{subject(ob)} has no mesh; select the tires, and then the chassis")
    with setup_shown(scene), staged(scene, [chassis, *wheels], scene.frame_start):
        hubs = np.array([_corners(wheel).mean(axis=0) for wheel in wheels])
        forward = _guess_forward(chassis, wheels, hubs)
        ahead = direction(chassis, forward)
        for wheel in wheels:
            if role_of(wheel) != "BODY":
                wheel.kiln.collider.shape = "CYLINDER"
                wheel.kiln.collider.axis = nearest_direction(wheel, np.cross((0, 0, 1), ahead))[-1]
                set_material([wheel], _tire())
            wheel.kiln.role, wheel.kiln.body.type = "BODY", "DYNAMIC"
        _make_body(chassis, scene)

    settings, along = chassis.kiln.vehicle, hubs @ ahead
    settings.enabled, settings.forward, settings.curve = True, forward, curve or settings.curve
    settings.wheels.clear()
    for wheel, place in zip(wheels, along, strict=True):
        entry = settings.wheels.add()
        entry.object, entry.steers = wheel, bool(place > along.max() - np.ptp(along) / 4)


def add_mover(
    ob: bpy.types.Object, target: bpy.types.Object | None = None, *, scene: Scene | None = None
) -> bpy.types.Object:
    """Makes it a dynamic capsule that walks. Returns its target: a new Empty, if none is given."""
    scene, (ob,) = scene or bpy.context.scene, editable([ob])
    _check_roles([ob])
    if ob.type not in GEOMETRY_TYPES and ob.type != "EMPTY":
        raise KilnError(f"{subject(ob)} has no mesh; use one as tall and as wide as the character")
    if target == ob:
        raise KilnError(f"{subject(ob)} cannot be its own target; pick another object")
    with setup_shown(scene), staged(scene, [ob], scene.frame_start):
        transforms.check_usable(np.array(ob.matrix_world))
        add_bodies([ob], "DYNAMIC", "CAPSULE", scene=scene)
        ob.kiln.collider.axis = nearest_direction(ob, (0, 0, 1))[-1]
        if not ob.kiln.body.use_mass:
            ob.kiln.body.use_mass, ob.kiln.body.mass = True, CHARACTER_MASS
        settings = ob.kiln.mover
        if settings.forward[-1] == ob.kiln.collider.axis:
            settings.forward = nearest_direction(ob, (0, -1, 0))
        if target is None:
            target = bpy.data.objects.new(f"{ob.name} Target", None)
            target.location = ob.matrix_world.translation
            target.empty_display_size = max(ob.dimensions) / 3 or ob.empty_display_size
            scene.collection.objects.link(target)
    settings.enabled, settings.target = True, target
    return target


def add_camera_collision(
    camera: bpy.types.Object, target: bpy.types.Object | None = None
) -> bpy.types.Object:
    """Returns its target. If none is given, that is what the camera tracks, or else its parent."""
    (camera,) = editable([camera])
    if camera.type != "CAMERA":
        raise KilnError(f"{subject(camera)} is not a camera; select one")
    tracked = [c.target for c in camera.constraints if c.type in _TRACKING and c.target]
    target = target or next(iter(tracked), camera.parent)
    if target in (None, camera):
        raise KilnError(f"{subject(camera)} needs a target; select that too, and the camera last")
    settings = camera.kiln.camera
    settings.enabled, settings.target, settings.aim = True, target, target in tracked
    return target


def _tire() -> bpy.types.Material:
    """Rubber that does not bounce, and leaves slowing down to the brakes."""
    if not (material := bpy.data.materials.get((TIRE, None))):
        material = add_material(TIRE, "rubber")
        material.kiln.restitution = material.kiln.rolling_friction = 0
    return material


def _check_roles(objects: list[bpy.types.Object]) -> None:
    for ob in objects:
        if (role := role_of(ob)) not in ("NONE", "BODY", "PART"):
            raise KilnError(f"{subject(ob)} is a {role.lower()}; select a mesh instead")


def _make_body(chassis: bpy.types.Object, scene: Scene) -> None:
    """An Empty takes the meshes under it as its parts, less the wheels and what they carry."""
    new = role_of(chassis) != "BODY"
    chassis.kiln.role, chassis.kiln.body.type = "BODY", "DYNAMIC"
    if new and chassis.type == "EMPTY":
        meshes = (ob for ob in chassis.children_recursive if ob.type in GEOMETRY_TYPES)
        if parts := [ob for ob in meshes if role_of(ob) == "NONE" and body_of(ob) == chassis]:
            add_parts(parts, scene=scene)


def _corners(ob: bpy.types.Object) -> np.ndarray:
    matrix = np.array(ob.matrix_world)
    return np.array(ob.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]


def _guess_forward(chassis: bpy.types.Object, wheels: list, hubs: np.ndarray) -> str:
    """Across the axles, along which the wheels are thinnest."""
    up = nearest_direction(chassis, (0, 0, 1))[-1]
    level = {axis: direction(chassis, axis) for axis in DIRECTIONS if axis[-1] != up}
    fronts = np.array([bool(_FRONT.search(wheel.name)) for wheel in wheels])
    if fronts.any() and not fronts.all():
        toward = hubs[fronts].mean(axis=0) - hubs[~fronts].mean(axis=0)
        return max(level, key=lambda axis: np.dot(level[axis], toward))

    def rank(axis: str) -> tuple[float, float]:
        width = sum(np.ptp(_corners(wheel) @ level[axis]) for wheel in wheels)
        spread = width * math.sqrt(np.ptp(hubs @ level[axis]))  # a ball is as wide either way
        return float(f"{spread:.4g}"), np.dot(level[axis], (1, -1.1, 0))

    return max(level, key=rank)
