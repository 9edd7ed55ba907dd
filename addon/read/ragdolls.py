"""A ragdoll as Bodies and Joints, and as the Puppet that turns their motion into keys."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.clips.puppets import Puppet
from ...physics_core.errors import KilnError, naming
from ...physics_core.fitting.ragdolls.muscles import Muscles, crossings, loads_of, middle_of
from ...physics_core.fitting.ragdolls.ranges import SIDEWAYS, twist_of
from ...physics_core.model import Body, Joint, Material, Release
from ..properties.joints import TWO_ENDED
from . import transforms
from .animation import animated_paths, is_setting
from .cast import body_id
from .followers import followers_of
from .joint_settings import JointReader
from .joints import joint_frames, start_matrix
from .layers import layer_names, named
from .limbs import Bone, about, holder_side, joint_axes, limb_tree, rest_overlaps, shape_of
from .materials import MaterialReader
from .shapes import subject
from .stage import Stage
from .tracks import Samples, frame_rate, world_poses
from .transforms import typed

FLESH = Material("Flesh", friction=0.6, rolling_friction=0.05, surface="flesh")
_BODY_NUMBERS = ("linear_damping", "angular_damping", "gravity_scale")


def _path(owner: Any, name: str) -> str:
    return name if owner == owner.id_data else f"{owner.path_from_id()}.{name}"


def _flesh(strength: float) -> Material:
    """A limb that is strong throughout slides as its clip does, or a running foot would stick."""
    if not strength:
        return FLESH
    grip = max(1 - float(strength), 0.0)
    return replace(
        FLESH, friction=FLESH.friction * grip, rolling_friction=0.0, friction_combine="minimum"
    )


class RagdollReader:
    """Takes the pose on the stage's frame; `read` then adds all that is animated."""

    def __init__(self, stage: Stage, armature: bpy.types.Object) -> None:
        self.armature, self._scene = armature, stage.scene
        self._unit = transforms.unit_scale(stage.scene)
        self._tree = limb_tree(armature)
        if not self._tree:
            raise KilnError(f"{subject(armature)} has no limbs left; generate its ragdoll again")
        self._limbs = list(self._tree)
        self._holders = [self._limbs.index(h) if h else -1 for h in self._tree.values()]
        self._rows = {bone: row for row, bone in enumerate([*armature.pose.bones, armature])}
        self._worlds = world_poses(armature)[None]
        self.bodies: list[Body] = []
        self.joints: list[Joint] = []
        self.releases: list[Release] = []
        # For joints to other bodies: each limb's rigid frame at the start.
        self.frames = dict(zip(self._limbs, self._rigid(self._limbs)[0], strict=True))

        present = set(stage.scene.objects)
        self.targets = [bone.kiln.limb.pin_target for bone in self._limbs]
        self.targets = [ob for ob in self.targets if ob in present]
        self._target_starts = {ob: np.array([ob.matrix_world]) for ob in self.targets}

    @property
    def is_limp(self) -> bool:
        """Whether nothing but the first frame of its animation counts."""
        ragdoll = self.armature.kiln.ragdoll
        plain = (ragdoll.hand_over, ragdoll.strength, ragdoll.influence) == ("START", 0, 1)
        loose = all(b.kiln.body.type == "DYNAMIC" and not b.kiln_pin for b in self._limbs)
        return plain and loose and not any(map(is_setting, animated_paths(self.armature)))

    def read(self, samples: Samples) -> Puppet:
        armature, ragdoll = self.armature, self.armature.kiln.ragdoll
        self._samples, self._worlds = samples, samples.poses.get(armature, self._worlds)
        self._muscles = Muscles(frame_rate(self._scene), self._track)
        influence = self._values(armature, "kiln.ragdoll.influence")
        strengths = np.transpose([self._values(bone, "kiln_strength") for bone in self._limbs])
        strengths = strengths * self._values(armature, "kiln.ragdoll.strength")[:, None]
        types = np.transpose([self._values(bone, "kiln.body.type") for bone in self._limbs])
        waiting = influence == 0
        if ragdoll.hand_over == "FRAME":
            waiting |= np.array(samples.frames[: len(waiting)]) < ragdoll.frame
        types = np.where(waiting[:, None] & (types == "DYNAMIC"), "ANIMATED", types)
        dynamic = types == "DYNAMIC"
        reference = int(dynamic.any(axis=1).argmax())

        poses = self._poses(self._limbs)
        self._read_bodies(poses, np.char.lower(types), strengths * dynamic, reference)
        self._read_joints(poses, strengths * dynamic, reference)
        self._read_pins(poses)
        if ragdoll.hand_over == "HIT" and dynamic.any():
            ids = [body.id for body in self.bodies if body.ever_dynamic]
            speed = self._track(self._values(armature, "kiln.ragdoll.min_speed") * self._unit)
            self.releases.append(Release(body_id(armature), tuple(ids), min_speed=speed))
        return self._puppet(dynamic.any(axis=0), reference, influence, strengths)

    def _values(self, owner: Any, name: str) -> np.ndarray:
        """A setting on each frame that the pose is known for."""
        keyed = self._samples.settings.get(self.armature)
        values = keyed and keyed.get(_path(owner, name))
        count = 1 if values else len(self._worlds)
        values = values or [attrgetter(name)(owner)]
        return np.repeat([typed(v) if isinstance(v, float) else v for v in values], count, axis=0)

    def _track(self, values: np.ndarray) -> Any:
        return self._samples.track(values if values.ndim > 1 else values.tolist())

    def _matrices(self, owners: list) -> np.ndarray:
        matrices = self._worlds[:, [self._rows[owner] for owner in owners]]
        for frame, i in np.argwhere(~transforms.usable(matrices)):
            with naming(f"{about(owners[i])}, on frame {self._scene.frame_start + frame}"):
                transforms.check_usable(matrices[frame, i])
        return matrices

    def _rigid(self, owners: list) -> np.ndarray:
        return transforms.rigid(self._matrices(owners))

    def _poses(self, owners: list) -> np.ndarray:
        frames = self._rigid(owners)
        rotations = transforms.to_quaternions(frames[..., :3, :3])
        return np.concatenate([frames[..., :3, 3] * self._unit, rotations], axis=-1)

    def _read_bodies(
        self, poses: np.ndarray, types: np.ndarray, strengths: np.ndarray, reference: int
    ) -> None:
        whole, ragdoll, materials = self.armature.kiln, self.armature.kiln.ragdoll, MaterialReader()
        names, ids = layer_names(self._scene), [body_id(bone) for bone in self._limbs]
        matrices = self._matrices(self._limbs)
        stretches = transforms.rounded(transforms.split(matrices[0])[1]) * self._unit
        shapes = list(map(shape_of, self._limbs, stretches))
        masses = [typed(bone.kiln.body.mass) for bone in self._limbs]
        turned = (
            transforms.split(matrices[reference])[0]
            @ np.array([*map(middle_of, shapes)])[..., None]
        )
        middles = poses[reference, :, :3] + turned[..., 0]
        spin = np.array(list(map(typed, whole.body.spin)))
        velocities = np.array(list(map(typed, whole.body.velocity))) * self._unit
        center = np.average(middles, axis=0, weights=np.clip(masses, 1e-30, None))
        velocities = velocities + np.cross(spin, middles - center)
        overlaps = set(rest_overlaps(self._limbs))
        if strengths.any():
            overlaps |= crossings(shapes, poses, (strengths > 0) | (types != "dynamic"))
        for i, bone in enumerate(self._limbs):
            ignored = [b for a, b in sorted(overlaps) if a == i and self._holders[b] != i]
            # The pose counts up to the frame after the last on which the limb is animated.
            counted = np.flatnonzero((types[:, i] != "dynamic") | (ragdoll.hand_over == "HIT"))
            pose = poses[: counted.max(initial=-1) + 2, i]
            material = bone.kiln.collider.material or whole.collider.material
            numbers = {
                name: (np.multiply if name == "gravity_scale" else np.add)(
                    *(self._values(owner, f"kiln.body.{name}") for owner in (self.armature, bone))
                )
                for name in _BODY_NUMBERS
            }
            body = Body(
                ids[i],
                shapes[i],
                type=self._track(types[:, i]),
                position=self._track(pose[:, :3]),
                rotation=self._track(pose[:, 3:]),
                material=materials.read(material) or _flesh(strengths[:, i].min()),
                mass=masses[i],
                velocity=tuple(velocities[i]),
                spin=tuple(spin),
                start_asleep=whole.body.start_asleep,
                layers=named(whole.body.layers[:], names),
                mask=None if all(whole.body.mask) else named(whole.body.mask[:], names),
                group=body_id(self.armature),
                ignores=tuple(
                    [ids[j] for j in ignored] if ragdoll.self_collision else ids[i + 1 :]
                ),
                **{name: self._track(values) for name, values in numbers.items()},
            )
            self.bodies.append(body)

    def _read_joints(self, poses: np.ndarray, strengths: np.ndarray, reference: int) -> None:
        limbs, muscles = self.bodies[:], self._muscles
        loads = loads_of(limbs, self._holders, poses[reference, :, :3])
        stiffness = self._values(self.armature, "kiln.ragdoll.stiffness")
        matrices = self._matrices(self._limbs)[reference]
        for i, holder in enumerate(self._holders):
            if holder >= 0:
                joint = self._joint(self._limbs[i], self._limbs[holder], matrices[[holder, i]])
                joint = muscles.stiffened(joint, loads[i], stiffness)
                turns = poses[:, holder, 3:], poses[:, i, 3:]
                self.joints.append(muscles.powered(joint, loads[i], strengths[:, i], *turns))
            elif strengths[:, i].any():
                guide = muscles.guide(f"{limbs[i].id}/#guide", poses[:, i, :3], poses[:, i, 3:])
                self.bodies.append(guide)
                self.joints.append(muscles.upright(limbs[i], guide, loads[i], strengths[:, i]))

    def _joint(self, bone: Bone, holder: Bone, matrices: np.ndarray) -> Joint:
        """Its axes come from the rest pose, so that its limits mean the same in any other."""
        settings, mirrored = bone.kiln.joint, bool(transforms.mirrored(matrices[1]))
        if settings.type in TWO_ENDED:
            raise KilnError(
                f"{about(bone)} cannot have that type of joint; make it a ball or hinge"
            )
        frames = transforms.rigid(matrices)
        axes = matrices @ (holder_side(bone, holder), joint_axes(bone))
        sides = joint_frames(axes, ["Z", "Z"])
        sides[0, :3, 3] = sides[1, :3, 3]
        sides[1] = sides[1] @ start_matrix(settings, mirrored)
        posed = transforms.relative(sides[0], sides[1])
        if settings.type == "HINGE" and abs(posed[2, 0]) <= np.sin(SIDEWAYS):
            # A forearm keeps the twist that it has, which no hinge could give it.
            sides[1] = sides[0] @ np.array(Matrix.Rotation(twist_of(posed), 4, "Z"))
        a, b = transforms.to_poses(transforms.relative(frames, sides), self._unit)
        path = _path(bone, "kiln.joint")
        reader = JointReader(settings, self._unit, mirrored, self._samples, path)
        return reader.joint(body_id(bone), (body_id(holder), body_id(bone)), (a, b))

    def _read_pins(self, poses: np.ndarray) -> None:
        for i, bone in enumerate(self._limbs):
            if not (on := self._values(bone, "kiln_pin")).any():
                continue
            limb, target = self.bodies[i], bone.kiln.limb.pin_target
            middle = middle_of(limb.shape)  # type: ignore[arg-type]
            if target and target not in self._target_starts:
                raise KilnError(f'{about(bone)} is pinned to "{target.name}", which was deleted')
            if target:
                path = self._samples.matrices.get(target, self._target_starts[target])[:, :3, 3]
                path = path * self._unit
            else:
                path = poses[:, i, :3] + self._rigid([bone])[:, 0, :3, :3] @ middle
            guide = self._muscles.guide(f"{limb.id}/#pin", path, np.eye(4)[:1])
            self.bodies.append(guide)
            self.joints.append(self._muscles.pin(limb, guide, middle, on))

    def _puppet(
        self, dynamic: np.ndarray, reference: int, influence: np.ndarray, strengths: np.ndarray
    ) -> Puppet:
        keyed = dynamic.tolist()
        for i, holder in enumerate(self._holders):
            keyed[i] |= holder >= 0 and keyed[holder]
        roots: list = []
        if self.armature.kiln.ragdoll.root_motion and keyed[0]:
            roots = self._limbs[0].parent_recursive[-1:] or [self.armature]
        with_keys = {bone: None for bone, on in zip(self._limbs, keyed, strict=True) if on}
        followers = followers_of(self.armature, with_keys, next(iter(roots), None))
        # A bone that is scaled to nothing, to hide what it carries, has no rotation to key.
        solid = transforms.usable(self._worlds).all(axis=0)
        followers = {bone: limb for bone, limb in followers.items() if solid[self._rows[bone]]}
        between = {above for bone in with_keys for above in bone.parent_recursive}
        bones = [*self._limbs, *followers, *roots]
        return Puppet(
            bones=tuple(map(body_id, bones)),
            limbs=len(self._limbs),
            holders=np.array(
                [*self._holders, *map(self._limbs.index, followers.values()), *[-1] * len(roots)]
            ),
            keyed=np.array(keyed + [True] * (len(bones) - len(keyed))),
            links=np.array([bone in between for bone in bones]),
            poses=self._poses(bones),
            reference=reference,
            influence=influence,
            strengths=strengths,
            root_motion=bool(roots),
        )
