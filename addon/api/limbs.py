"""Editing a ragdoll: which bones are limbs, mirroring them, and learning their limits."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core.errors import KilnError
from ...physics_core.fitting.ragdolls.ranges import learned
from ...physics_core.geometry.sampling import diagonal
from ..properties.objects import role_of
from ..properties.ragdolls import limbs_of
from ..read.animation import slot_curves
from ..read.limbs import Bone, about, holder_of, jointed, limb_tree, range_of, turns_of
from ..read.shapes import subject
from ..read.stage import staged
from ..write.limbs import euler, packed, put_settings, settings_of, write_range
from ..write.switching import setup_shown
from .arguments import Scene
from .limb_places import limb_middle
from .ragdolls import (
    Names,
    RagdollReport,
    add_ragdoll,
    armature_in,
    bones_called,
    measure_ragdoll,
    ragdoll_of,
)

_FRAMES_PER_CLIP = 40  # a longer clip is sampled this many times
_FLIP_X, _FLIP_Y, _FLIP_Z = (np.diag(1 - 2 * axis) for axis in np.eye(3))


def set_limbs(
    ob: bpy.types.Object, add: Names = (), fold: Names = (), *, scene: Scene | None = None
) -> RagdollReport:
    """Makes more bones limbs, and folds others into theirs.

    Limbs keep their settings, and also their shapes and mass if they carry the same bones.
    """
    armature = ragdoll_of(ob)
    added, folded = bones_called(armature, add), bones_called(armature, fold)
    for bone in folded:
        if bone in limbs_of(armature) and not holder_of(bone):
            raise KilnError(f"{about(bone)} is the root, so there is no limb to fold it into")
    before, mass = _carried(armature), armature.kiln.ragdoll.mass
    stored = {bone: settings_of(bone) for bone in before if bone not in folded}
    pinned = {bone for bone in stored if bone.kiln_pin}
    kept = {bone.name for bone in (*stored, *added)}
    others = set(armature.pose.bones.keys()) - kept
    add_ragdoll(armature, mass, add=kept, fold=others, scene=scene)
    for bone, carried in _carried(armature).items():
        if values := stored.get(bone):
            values["limb"]["holder"] = bone.kiln.limb.holder
            if carried != before[bone]:
                fitted = settings_of(bone)
                values["limb"]["shapes"] = fitted["limb"]["shapes"]
                values["body"]["mass"] = fitted["body"]["mass"]
            put_settings(bone, values)
            bone.kiln_pin = bone in pinned
    armature.kiln.ragdoll.mass = mass
    return measure_ragdoll(armature, scene=scene)


def swing_bones(ob: bpy.types.Object, bones: Names, *, scene: Scene | None = None) -> RagdollReport:
    """Makes the bones limbs that are simulated, with all below them, on an animated body.

    Bones that were made to swing before go on doing so.
    """
    armature = armature_in(ob)
    if not (loose := bones_called(armature, bones)):
        raise KilnError("No bones were given; name those that are to swing")
    if role_of(armature) != "RAGDOLL":
        add_ragdoll(armature, scene=scene)
    swinging = [bone for bone in limbs_of(armature) if bone.kiln.body.type == "DYNAMIC"]
    if len(swinging) == len(limbs_of(armature)):
        swinging = []
    # A chain must hang on the very bone that is its parent, however that is animated.
    parents = [
        b.parent for b in loose if b.parent and b.parent.bone.use_deform and holder_of(b.parent)
    ]
    report = set_limbs(armature, [bone.name for bone in loose + parents], scene=scene)
    for bone, holder in limb_tree(armature).items():
        if bone in loose or holder in loose:
            loose.append(bone)
        bone.kiln.body.type = "DYNAMIC" if bone in loose + swinging else "ANIMATED"
    return report


def add_pin(ob: bpy.types.Object, bone: str, *, scene: Scene | None = None) -> bpy.types.Object:
    """Pins a limb to a new Empty at its middle, and returns that."""
    armature, scene = ragdoll_of(ob), scene or bpy.context.scene
    (limb,) = bones_called(armature, bone)
    if role_of(limb) != "BODY":
        raise KilnError(f"{about(limb)} is no limb; make it one, or pin the limb that carries it")
    with setup_shown(scene), staged(scene, [armature], scene.frame_current):
        middle, size = limb_middle(limb), limb.length * abs(armature.matrix_world.median_scale)
    empty = bpy.data.objects.new(f"{limb.name} Pin", None)
    empty.location, empty.empty_display_type, empty.empty_display_size = middle, "SPHERE", size / 2
    scene.collection.objects.link(empty)
    limb.kiln_pin, limb.kiln.limb.pin_target = True, empty
    return empty


def mirror_limbs(ob: bpy.types.Object, bones: Names) -> list[str]:
    """Copies limbs' shapes, joints and settings to the other side. Returns the bones changed."""
    armature = ragdoll_of(ob)
    twins = _twins(limbs_of(armature))
    sources = [bone for bone in bones_called(armature, bones) if bone in twins]
    if not sources:
        raise KilnError("None of these bones is a limb with a twin on the other side; select one")
    for bone in sources:
        if twins[bone] in sources:
            raise KilnError(f'{about(bone)} and "{twins[bone].name}" are twins; select one side')
    spans = np.array([a.bone.head_local - b.bone.head_local for a, b in twins.items()])
    across = np.linalg.eigh(spans.T @ spans)[1][:, 2]
    for bone in sources:
        _mirror(bone, twins[bone], np.eye(3) - 2 * np.outer(across, across))
    return [twins[bone].name for bone in sources]


def learn_limits(
    ob: bpy.types.Object,
    actions: Iterable[bpy.types.Action] | None = None,
    bones: Names | None = None,
    *,
    scene: Scene | None = None,
) -> list[str]:
    """Sets limits to what the clips do: by default, all that key its bones. Returns those changed.

    A joint that they do not move keeps its limits.
    """
    armature, scene = ragdoll_of(ob), scene or bpy.context.scene
    tree = jointed(armature)
    wanted = tree if bones is None else bones_called(armature, bones)
    clips = list(_clips(armature, bpy.data.actions if actions is None else actions))
    if not clips or not tree:
        raise KilnError(f"{subject(armature)} has no clip that moves its joints; animate it first")
    turns = []
    with (
        setup_shown(scene),
        _stand_in(scene, armature) as copy,
        staged(scene, [copy], scene.frame_start) as stage,
    ):
        twins = {copy.pose.bones[b.name]: copy.pose.bones[h.name] for b, h in tree.items()}
        for action, slot in clips:
            copy.animation_data.action, copy.animation_data.action_slot = action, slot
            first, last = action.frame_range
            for frame in np.unique(np.linspace(first, last, _FRAMES_PER_CLIP).round()):
                stage.go_to(int(frame))
                turns.append(turns_of(twins))
    changed = []
    for bone, own in zip(tree, np.swapaxes(turns, 0, 1), strict=True):
        if bone in wanted and (known := range_of(bone)) and (limits := learned(known, own)):
            write_range(bone, limits)
            changed.append(bone.name)
    return changed


def _carried(armature: bpy.types.Object) -> dict[Bone, set[Bone]]:
    carried: dict[Bone, set[Bone]] = {bone: set() for bone in limbs_of(armature)}
    for bone in armature.pose.bones:
        if bone not in carried and (holder := holder_of(bone)):
            carried[holder].add(bone)
    return carried


def _twins(limbs: list[Bone]) -> dict[Bone, Bone]:
    """By their anatomy, or else by their names, or else by lying across the armature's X."""
    heads = np.array([bone.bone.head_local for bone in limbs])
    parts = {bone.kiln.limb.part: bone for bone in limbs if bone.kiln.limb.part}
    names, twins = {bone.name: bone for bone in limbs}, {}
    for bone, head in zip(limbs, heads, strict=True):
        gaps = np.linalg.norm(heads - head @ _FLIP_X, axis=1)
        found = (
            parts.get(bpy.utils.flip_name(bone.kiln.limb.part)),
            names.get(bpy.utils.flip_name(bone.name)),
            limbs[gaps.argmin()] if gaps.min() < 0.01 * diagonal(heads) else None,
        )
        if twin := next((other for other in found if other and other != bone), None):
            twins[bone] = twin
    return twins


def _mirror(bone: Bone, twin: Bone, reflection: np.ndarray) -> None:
    own, other = (np.array(each.bone.matrix_local)[:3, :3] for each in (bone, twin))
    across = other.T @ reflection @ own
    values, limb = settings_of(bone), twin.kiln.limb
    values["limb"] |= {name: getattr(limb, name) for name in ("holder", "part", "pin_target")}
    put_settings(twin, values)
    limb, joint = twin.kiln.limb, twin.kiln.joint

    def flipped(before: np.ndarray, angles: Iterable[float], after: np.ndarray) -> Euler:
        return euler(before @ np.array(Euler(angles).to_matrix()) @ after)

    for pad in limb.shapes:
        pad.location, pad.rotation = across @ pad.location, flipped(across, pad.rotation, _FLIP_X)
        pad.points = packed(np.array(pad.points.split(), float).reshape(-1, 3) @ _FLIP_X)
    # A cone keeps its way and twists the other way round; a hinge keeps its angles.
    flip = _FLIP_Y if joint.type == "BALL" else _FLIP_Z
    limb.joint_axes = flipped(across, limb.joint_axes, flip)
    joint.start_rotation = flipped(flip, joint.start_rotation, flip)
    if joint.type == "BALL":
        joint.target_rotation = flipped(flip, joint.target_rotation, flip)
        joint.angle_min, joint.angle_max = -joint.angle_max, -joint.angle_min


def _clips(armature: bpy.types.Object, actions: Iterable[bpy.types.Action]) -> Iterator[tuple]:
    """Each action with its first slot whose bones are mostly this rig's. Takes are no clips."""
    own = {bone.path_from_id() for bone in armature.pose.bones}
    for action in actions:
        for slot in () if action.kiln_take else action.slots:
            paths = {curve.data_path.rpartition(".")[0] for curve in slot_curves(action, slot)}
            bones = {path for path in paths if path.startswith("pose.bones") and path.endswith("]")}
            if len(bones & own) > len(bones) / 2:
                yield action, slot
                break


@contextmanager
def _stand_in(scene: Scene, armature: bpy.types.Object) -> Iterator[bpy.types.Object]:
    """A copy on which clips can be played, without its meshes and with no harm to its pose."""
    copy = armature.copy()
    try:
        scene.collection.objects.link(copy)
        for constraint in (each for bone in copy.pose.bones for each in bone.constraints):
            for link in getattr(constraint, "targets", [constraint]):
                for name in "target", "pole_target":
                    if getattr(link, name, None) == armature:
                        setattr(link, name, copy)
        data = copy.animation_data_create()
        data.use_tweak_mode = data.use_nla = False
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
        yield copy
    finally:
        bpy.data.objects.remove(copy)
