"""Makes, saves and removes a take's sound, and lists samples."""

from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from .. import api, write
from ..properties.sound import KINDS
from .base import KilnOperator, counted, editable_scene, object_or_pose_mode
from .jobs import JobOperator
from .saving import SavingOperator
from .takes import any_take, current_take


def some_sound(context: Context) -> str | None:
    take = current_take(context.scene)
    return (
        None
        if take and write.sounds.strips_of(context.scene, take.uid)
        else "The take has no sound; make it"
    )


def _any_sample(context: Context) -> str | None:
    return None if context.scene.kiln.sound.samples else "There are no samples"


class KILN_OT_make_sound(JobOperator):
    """Synthesize the take's sound as the listener hears it, and put it on the sequencer"""

    bl_idname = "kiln.make_sound"
    bl_label = "Make Sound"
    needs = (object_or_pose_mode, editable_scene, any_take)

    def start(self, context: Context) -> "api.sound.Pending":
        return api.start_sound(current_take(context.scene))

    def finish(self, work: "api.sound.Pending") -> str | None:
        track = work.finish()
        for warning in track.warnings:
            self.report({"WARNING"}, warning)
        return None if track.warnings else f"Made the sound, which peaks at {track.peak:.0f} dB"


class KILN_OT_save_sound(SavingOperator):
    """Save the take's sound as a WAV file"""

    bl_idname = "kiln.save_sound"
    bl_label = "Save Sound"
    bl_options: ClassVar = set()
    needs = (some_sound,)
    ending = ".wav"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.wav", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def run(self, context: Context) -> str:
        return f'Saved "{api.save_sound(self.filepath, current_take(context.scene))}"'


class KILN_OT_remove_sound(KilnOperator):
    """Take the take's sound off the sequencer"""

    bl_idname = "kiln.remove_sound"
    bl_label = "Remove Sound"
    bl_options: ClassVar = {"UNDO"}
    needs = (editable_scene, some_sound)

    def run(self, context: Context) -> None:
        api.remove_sound(current_take(context.scene))


class KILN_OT_add_samples(KilnOperator):
    """Choose recordings to play in place of a surface's own sound. Several take turns"""

    bl_idname = "kiln.add_samples"
    bl_label = "Add Samples"
    bl_options: ClassVar = {"UNDO"}
    needs = (editable_scene,)

    surface: StringProperty(name="Surface", description="A material's surface id. If empty, any")
    kind: EnumProperty(name="Kind", description="The sound that they stand in for", items=KINDS)
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
    files: CollectionProperty(
        type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"}
    )
    filter_sound: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, _: Event) -> set[str]:
        if context.object and (material := context.object.kiln.collider.material):
            self.surface = material.kiln.surface
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> str:
        samples: Any = context.scene.kiln.sound.samples
        before = len(samples)
        try:
            for file in self.files:
                api.add_sample(Path(self.directory) / file.name, self.surface, self.kind)
        except api.KilnError:
            while len(samples) > before:
                samples.remove(before)
            raise
        return f"Added {counted(len(self.files), 'sample')}"


class KILN_OT_remove_sample(KilnOperator):
    """Take the sample off the list. Its file is kept"""

    bl_idname = "kiln.remove_sample"
    bl_label = "Remove Sample"
    bl_options: ClassVar = {"UNDO"}
    needs = (editable_scene, _any_sample)

    def run(self, context: Context) -> None:
        settings = context.scene.kiln.sound
        settings.samples.remove(min(settings.active_sample, len(settings.samples) - 1))
        settings.active_sample = max(settings.active_sample - 1, 0)


CLASSES = (
    KILN_OT_make_sound,
    KILN_OT_save_sound,
    KILN_OT_remove_sound,
    KILN_OT_add_samples,
    KILN_OT_remove_sample,
)
