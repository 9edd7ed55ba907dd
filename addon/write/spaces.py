"""Where objects, bones and their parents are on each frame, once a Clip plays."""

from collections.abc import Callable, Container, Iterator

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.clips import Clip
from ...physics_core.errors import naming
from ...physics_core.geometry import quaternions
from ..read import transforms
from ..read.animation import has_plain_parent, may_move
from ..read.cast import body_id
from ..read.stage import Stage
from .channels import Owner, is_bone

_SLIGHT_SHEAR = 0.1  # a bone can do without this much, and nobody sees


def parent_of(owner: Owner) -> Owner | None:
    if is_bone(owner):
        return owner.parent or owner.id_data
    if owner.parent and owner.parent_type == "BONE" and owner.parent.pose:
        return owner.parent.pose.bones.get(owner.parent_bone) or owner.parent
    return owner.parent


def carrier_of(node: Owner, baked: Container[Owner]) -> Owner | None:
    """The nearest baked one among its parents."""
    while (node := parent_of(node)) is not None and node not in baked:
        pass
    return node


def _world_now(owner: Owner) -> Matrix:
    return owner.id_data.matrix_world @ owner.matrix if is_bone(owner) else owner.matrix_world


def _mount_now(ob: bpy.types.Object) -> Matrix:
    """The matrix in front of a child's own, whatever it is parented to."""
    return ob.matrix_world @ ob.matrix_basis.inverted_safe()


class Spaces:
    """Matrices are in Blender units, [frame, 4, 4], with a single frame for what holds still."""

    def __init__(self, stage: Stage, clip: Clip, columns: dict[Owner, int]) -> None:
        """`columns` gives each baked owner's place in the Clip. The stage is on its first frame."""
        self._clip, self._columns = clip, columns
        self.unit = transforms.unit_scale(stage.scene)
        starts = stage.matrices([owner.id_data for owner in columns])
        for start, owner in zip(starts, columns, strict=True):
            if is_bone(owner):
                start[:] = start @ np.array(owner.matrix)
        for owner, start, usable in zip(columns, starts, transforms.usable(starts), strict=True):
            if not usable:
                with naming(f'Body "{body_id(owner)}"'):
                    transforms.check_usable(start)
        self._stretches = dict(zip(columns, transforms.split(starts)[1], strict=True))

        worlds = {node for owner in columns for node in self._needed_for(owner)}
        # A bone keeps to its clip's stretch for as long as it keeps to the clip.
        posed = [b for b, i in columns.items() if is_bone(b) and not clip.simulated[:, i].all()]
        worlds.update(posed)
        mounts = {owner for owner in columns if self._has_odd_mount(owner)}
        probes: list[tuple[Owner, Callable]] = [(node, _world_now) for node in worlds]
        probes += [(ob, _mount_now) for ob in mounts]
        samples = {probe: [np.array(probe[1](probe[0]))] for probe in probes}
        if moving := [(node, now) for node, now in probes if is_bone(node) or may_move(node)]:
            for frame in range(1, len(clip.positions)):
                stage.go_to(clip.frame_start + frame)
                for node, now in moving:
                    samples[node, now].append(np.array(now(node)))
            stage.go_to(clip.frame_start)
        self._setup = {probe: np.array(values) for probe, values in samples.items()}
        self._playable: dict[Owner, np.ndarray] = {}
        for bone in posed:
            self._follow_stretch(bone)
        self._square_bones()

    def simulated(self, owners: list[Owner]) -> np.ndarray:
        """[frame, owner, 4, 4]"""
        columns = [self._columns[owner] for owner in owners]
        rotations = quaternions.to_matrix(self._clip.rotations[:, columns])
        linear = rotations @ np.array([self._stretches[owner] for owner in owners])
        return transforms.compose(linear, self._clip.positions[:, columns] / self.unit)

    def world(self, node: Owner) -> np.ndarray:
        if node in self._playable:
            return self._playable[node]
        if node in self._columns:
            return self.simulated([node])[:, 0]
        return self._carried(node, self._setup[node, _world_now])

    def mount(self, ob: bpy.types.Object) -> np.ndarray:
        """A child's world matrix is this one times its own."""
        if self._has_odd_mount(ob):
            return self._carried(ob, self._setup[ob, _mount_now])
        parent = parent_of(ob)
        assert parent is not None
        offset = np.eye(4)
        if is_bone(parent) and parent.bone.use_relative_parent:
            offset = np.linalg.inv(parent.bone.matrix_local)
        elif is_bone(parent):
            offset[1, 3] = parent.bone.length  # children hang from its tail
        return self.world(parent) @ offset @ np.array(ob.matrix_parent_inverse)

    def _follow_stretch(self, bone: Owner) -> None:
        matrices, world = self._setup[bone, _world_now], self.simulated([bone])[:, 0]
        loose = self._clip.simulated[:, self._columns[bone]]
        follows = ~(loose & np.r_[True, loose[:-1]]) & transforms.usable(matrices)
        last = np.maximum.accumulate(np.arange(len(follows)) * follows)
        stretches = transforms.split(matrices[last])[1]
        if abs(stretches - stretches[0]).max() > 1e-4 * abs(stretches[0]).max():
            world[:, :3, :3] = world[:, :3, :3] @ np.linalg.inv(stretches[0]) @ stretches
            self._playable[bone] = world

    def _square_bones(self) -> None:
        """Clips often stretch a thigh a little, which shears the shin as it turns.

        Keys hold no shear, so such a bone keeps just its head and tail, and its children are keyed
        against it as it will really play.
        """
        bones = [owner for owner in self._columns if is_bone(owner)]
        sizes = np.linalg.svd(np.reshape([self._stretches[b] for b in bones], (-1, 3, 3)))[1]
        if not self._playable and (sizes[:, 0] < 1.0001 * sizes[:, 2]).all():
            return
        for bone in sorted(bones, key=lambda bone: len(bone.parent_recursive)):
            above, world = self.world(bone.parent or bone.id_data)[:, :3, :3], self.world(bone)
            if bone.bone.inherit_scale != "FULL" or not np.linalg.det(above).all():
                continue
            axes = np.linalg.solve(above, world[:, :3, :3])
            square, lengths = np.linalg.qr(axes[..., [1, 0, 2]])  # Y first, which it leaves alone
            lengths = np.diagonal(lengths, axis1=1, axis2=2)
            square = (square * lengths[:, None])[..., [1, 0, 2]]
            if abs(square - axes).max() < _SLIGHT_SHEAR * abs(lengths).min():
                self._playable[bone] = transforms.compose(above @ square, world[:, :3, 3])

    def _carried(self, node: Owner, matrices: np.ndarray) -> np.ndarray:
        if (carrier := carrier_of(node, self._columns)) is None:
            return matrices
        return self.world(carrier) @ np.linalg.inv(self._setup[carrier, _world_now]) @ matrices

    def _has_odd_mount(self, owner: Owner) -> bool:
        parent = parent_of(owner)
        return not (is_bone(owner) or parent is None or is_bone(parent) or has_plain_parent(owner))

    def _needed_for(self, owner: Owner) -> Iterator[Owner]:
        """Those whose motion in the set-up is needed to key `owner`."""
        if self._has_odd_mount(owner) and (carrier := carrier_of(owner, self._columns)):
            yield carrier
        for node in parent_of(owner), owner.id_data:
            if node is not None and node not in self._columns:
                yield node
                if carrier := carrier_of(node, self._columns):
                    yield carrier
