"""Setting up vehicles, characters and colliding cameras. A bake then keys them."""

import math
import re

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ..properties.objects import role_of
from ..properties.tools import DIRECTIONS, uses
from ..read.animation import own_action, slot_curves
from ..read.cast import body_of
from ..read.meshes import GEOMETRY_TYPES
from ..read.shapes import subject, usable_matrix
from ..read.stage import staged
from ..read.tools import direction, lineage, nearest_direction
from ..write.switching import setup_shown
from .arguments import Objects, Scene, editable
from .bodies import add_bodies, add_parts, parent_in_place
from .materials import add_material, set_material

CHARACTER_MASS = 80.0  # kg
SLIMNESS = 1 / 3  # the width of a rig's capsule, over its height
ROUND = 0.2  # the share by which a wheel's two diameters may differ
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

    The front is where the wheels' names say, or else toward -Y or +X. Meshes among the `wheels`
    that are not round become parts of the chassis.
    """
    scene = scene or bpy.context.scene
    chassis, *given = editable([chassis, *wheels])
    with setup_shown(scene), staged(scene, given, scene.frame_start):
        wheels = [ob for ob in given if role_of(ob) == "BODY" or _is_round(ob)]
    trim = [ob for ob in given if ob not in wheels and ob.type in GEOMETRY_TYPES]
    if len(wheels) < 2:
        raise KilnError(
            f'Vehicle "{chassis.name}": it has {("no", "only one")[len(wheels)]} wheel;'
            " select two or more round ones, and then the chassis"
        )
    if curve and curve.type != "CURVE":
        raise KilnError(f"{subject(curve)} is not a curve; pick one")
    _check_roles([chassis, *wheels, *trim])
    meshes = {chassis, *chassis.children_recursive, *trim}.difference(wheels)
    if role_of(chassis) != "BODY" and not any(ob.type in GEOMETRY_TYPES for ob in meshes):
        raise KilnError(f"{subject(chassis)} has no mesh; select the tires, and then the chassis")
    is_new = role_of(chassis) != "BODY"
    if trim := [ob for ob in trim if set(wheels).isdisjoint(lineage(ob))]:
        add_parts(trim, chassis, scene=scene)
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
        chassis.kiln.role, chassis.kiln.body.type = "BODY", "DYNAMIC"
        if is_new and chassis.type == "EMPTY":
            _take_parts(chassis, scene)

    settings, along = chassis.kiln.vehicle, hubs @ ahead
    settings.enabled, settings.forward, settings.curve = True, forward, curve or settings.curve
    settings.wheels.clear()
    for wheel, place in zip(wheels, along, strict=True):
        entry = settings.wheels.add()
        entry.object, entry.steers = wheel, bool(place > along.max() - np.ptp(along) / 4)


def add_character(
    ob: bpy.types.Object, target: bpy.types.Object | None = None, *, scene: Scene | None = None
) -> bpy.types.Object:
    """Makes it a dynamic capsule that walks. Returns its target: a new Empty, if it has none.

    An armature, or an Empty over meshes, gets a new parent that is the capsule.
    """
    scene, (ob,) = scene or bpy.context.scene, editable([ob])
    if role_of(ob) == "NONE":
        capsule = next((each for each in lineage(ob) if uses(each, "character")), None)
        (ob,) = editable([capsule or ob.find_armature() or ob])
    _check_roles([ob])
    is_rig = ob.type in ("ARMATURE", "EMPTY") and role_of(ob) == "NONE"
    meshes = editable(_meshes_of(ob, scene)) if is_rig else []
    if not meshes and ob.type not in (*GEOMETRY_TYPES, "EMPTY"):
        raise KilnError(f"{subject(ob)} has no mesh; use one as tall and as wide as the character")
    if target == ob:
        raise KilnError(f"{subject(ob)} cannot be its own target; pick another object")
    with setup_shown(scene), staged(scene, [ob, *meshes], scene.frame_start):
        usable_matrix(ob)
        if meshes:
            ob = _capsule_round(ob, meshes, scene)
        add_bodies([ob], "DYNAMIC", "CAPSULE", scene=scene)
        ob.kiln.collider.axis = nearest_direction(ob, (0, 0, 1))[-1]
        if not ob.kiln.body.use_mass:
            ob.kiln.body.use_mass, ob.kiln.body.mass = True, CHARACTER_MASS
        settings = ob.kiln.character
        if settings.forward[-1] == ob.kiln.collider.axis:
            settings.forward = nearest_direction(ob, (0, -1, 0))
        target = target or settings.target or _new_target(ob, scene)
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


def _take_parts(chassis: bpy.types.Object, scene: Scene) -> None:
    """The meshes under it, less the wheels and what they carry."""
    meshes = (ob for ob in chassis.children_recursive if ob.type in GEOMETRY_TYPES)
    if parts := [ob for ob in meshes if role_of(ob) == "NONE" and body_of(ob) == chassis]:
        add_parts(parts, scene=scene)


def _is_round(ob: bpy.types.Object) -> bool:
    """Whether it is solid, and about as tall as it is long or wide."""
    sizes = np.array(ob.dimensions)
    if ob.type not in GEOMETRY_TYPES or not sizes.min() > 1e-4 * sizes.max():
        return False
    return bool((np.diff(np.log(np.sort(sizes))) < ROUND).any())


def _meshes_of(rig: bpy.types.Object, scene: Scene) -> list[bpy.types.Object]:
    under = set(rig.children_recursive)
    meshes = (ob for ob in scene.objects if ob.type in GEOMETRY_TYPES)
    return [ob for ob in meshes if ob in under or ob.find_armature() == rig]


def _capsule_round(rig: bpy.types.Object, meshes: list, scene: Scene) -> bpy.types.Object:
    """A new parent for the rig: an Empty that is as tall as its meshes."""
    corners = np.vstack([_corners(mesh) for mesh in meshes])
    low, high = corners.min(axis=0), corners.max(axis=0)
    if not (height := high[2] - low[2]) > 0:
        raise KilnError(f"{subject(rig)} has no height; stand it up")
    ob = bpy.data.objects.new(f"{rig.name} Capsule", None)
    ob.location = *np.clip(rig.matrix_world.translation, low, high)[:2], low[2] + height / 2
    ahead = direction(rig, nearest_direction(rig, (0, -1, 0)))
    ob.rotation_euler.z = math.atan2(ahead[0], -ahead[1])
    ob.empty_display_size, ob.scale = height / 2, (SLIMNESS, SLIMNESS, 1)
    scene.collection.objects.link(ob)
    apart = [mesh for mesh in meshes if rig not in lineage(mesh)]
    parent_in_place([rig, *apart], ob, scene)
    return ob


def _new_target(ob: bpy.types.Object, scene: Scene) -> bpy.types.Object:
    """It takes a copy of the character's own keys, so that a way that is laid out is followed."""
    target = bpy.data.objects.new(f"{ob.name} Target", None)
    target.location = ob.matrix_world.translation
    target.empty_display_size = max(ob.dimensions) / 3 or ob.empty_display_size
    scene.collection.objects.link(target)
    if not ob.animation_data:
        return target
    action, slot = own_action(ob)
    if any(curve.data_path == "location" for curve in slot_curves(action, slot)):
        target.parent, target.matrix_parent_inverse = ob.parent, ob.matrix_parent_inverse
        target.location, animation = ob.location, target.animation_data_create()
        animation.action = action.copy()
        animation.action_slot = animation.action.slots[slot.identifier]
    return target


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
