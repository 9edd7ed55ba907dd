"""What a bake has read from a scene, and the way of its result back into that scene."""

from functools import cache
from typing import Any, NamedTuple

from ...physics_core import worker
from ...physics_core.clips import Clip
from ...physics_core.clips.keeping import keep
from ...physics_core.clips.puppets import with_puppets
from ...physics_core.clips.reduction import reach_of, reduce
from ...physics_core.clips.strands import dressed
from ...physics_core.errors import KilnError
from ...physics_core.geometry.strands import distances_along
from ...physics_core.model import Model
from ..read import transforms
from ..read.cast import Cast, body_id
from ..read.clips import read_timing, read_tolerance
from ..read.inputs import inputs_digest
from ..read.memory import BYTES_PER_POSE, check_fits
from ..read.scene import read_scene
from ..write import watching
from ..write.events import stored_events
from ..write.playback import entries_of, take_shown, world_matrices
from ..write.reducing import Reduction
from ..write.switching import take_with
from ..write.takes import write_take
from .arguments import Scene
from .checks import obstacles
from .pending import by_uid, scene_with

CAMERA_REACH = 10.0  # meters: what a camera sees this far off keeps to a reduction's tolerance


class Order:
    """It holds no Blender data, which undo would free. The scene must show its set-up."""

    def __init__(self, scene: Scene) -> None:
        cast = Cast(scene)
        dynamic = cast.baked
        for finding in obstacles(scene, dynamic + cast.softs):
            raise KilnError(finding.message)
        frames = scene.frame_end - scene.frame_start + 1
        what = f"The keys of {len(dynamic):,} bodies on {frames:,} frames"
        check_fits(len(dynamic) * frames * BYTES_PER_POSE, what)

        reading = read_scene(scene)
        self.timing, self._tolerance = read_timing(scene), read_tolerance(scene)
        self.model, self._warnings = reading.model, reading.warnings
        if kept := take_with(scene, scene.kiln.clip.kept_take):
            self.model = self._with_kept(kept)
        self._scene = scene.session_uid
        self._objects = {body_id(ob): ob.session_uid for ob in (*dynamic, *cast.deformed)}
        self._puppets, self._chains = reading.puppets, reading.chains
        self._tubes = [body_id(ob) for ob in cast.softs if ob.type == "CURVE"]
        bones = (bone for ob in cast.ragdolls + cast.chained for bone in ob.pose.bones)
        self._bones = {body_id(bone): (bone.id_data.session_uid, bone.name) for bone in bones}
        watching.forget()
        self.inputs = inputs_digest(scene)

    def scene(self) -> Scene:
        return scene_with(self._scene)

    def deliver(self, clip: Clip, name: str, in_worker: bool = False) -> Any:
        """With `in_worker`, keys are reduced there, so that Blender need not load the compiler."""
        scene = self.scene()
        objects = by_uid(scene.objects)
        owners = {body: objects[uid] for body, uid in self._objects.items() if uid in objects}
        for body, (uid, bone) in self._bones.items():
            if uid in objects and bone in objects[uid].pose.bones:
                owners[body] = objects[uid].pose.bones[bone]
        keyed = with_puppets(clip, self._puppets, self.model.frame_start)
        keyed = dressed(keyed, self.model, self._tubes, self._chains)
        reduction = self._reduction(_reduce_in_worker if in_worker else reduce)
        take = write_take(scene, keyed, owners, name, self.inputs, self._warnings, reduction)
        take.body_count = len(clip.bodies) + len(self.model.softs)
        for other in scene.kiln.takes:
            other.stale = other.inputs_digest != self.inputs
        return take

    def _reduction(self, run: Any) -> Reduction | None:
        if not self._tolerance:
            return None
        measure = cache(reach_of)
        reaches = {body.id: measure(body.shape) for body in self.model.bodies if body.ever_dynamic}
        reaches |= {camera.id: CAMERA_REACH for camera in self.model.cameras}
        for chain in self._chains:
            rope = next(soft for soft in self.model.softs if soft.id == chain.rope)
            reaches |= dict.fromkeys(chain.bones, float(distances_along(rope.points)[-1]))
        return Reduction(self._tolerance, reaches, run)

    def _with_kept(self, take: Any) -> Model:
        scene, model = take.id_data, self.model
        dynamic = {body.id for body in model.bodies if body.ever_dynamic}
        kept = [o for o, entry in entries_of(take).items() if entry.kept and body_id(o) in dynamic]
        if not kept:
            return model
        settings = scene.kiln.clip
        until = min(take.frame_end, settings.kept_until if settings.use_kept_until else 2**31)
        with take_shown(take):
            matrices = world_matrices(scene, kept, range(model.frame_start, model.frame_end + 1))
        transforms.check_usable(matrices)
        positions = matrices[..., :3, 3] * transforms.unit_scale(scene)
        rotations = transforms.to_quaternions(transforms.split(matrices)[0])
        last = None if until >= model.frame_end else until
        events = stored_events(take)
        past = events[events.records["time"] <= (until - take.frame_start) / model.frame_rate]
        return keep(model, list(map(body_id, kept)), positions, rotations, last, self.timing, past)


def _reduce_in_worker(*arguments: Any) -> Any:
    return worker.start("reduce", *arguments).result()


class SpreadSettings(NamedTuple):
    """A KilnSpread, as it can be held while Blender goes on."""

    amounts: dict[str, float]
    objects: list[int]  # by session_uid

    @classmethod
    def of(cls, spread: Any) -> "SpreadSettings":
        amounts = {n: getattr(spread, n) for n in ("position", "rotation", "velocity", "spin")}
        return cls(amounts, [pick.object.session_uid for pick in spread.objects if pick.object])

    def store(self, spread: Any) -> None:
        for name, amount in self.amounts.items():
            setattr(spread, name, amount)
        wanted = set(self.objects)
        for ob in spread.id_data.objects if wanted else ():
            if ob.session_uid in wanted:
                spread.objects.add().object = ob
