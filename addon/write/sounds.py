"""A take's sound: packed in the file, on a strip that is muted while the take is not shown."""

import tempfile
from pathlib import Path
from typing import Any

import bpy

from ...physics_core import files
from ...physics_core.errors import KilnError

CHANNELS = range(1, 129)  # the sequencer's
_HUSHED = "kiln_hushed"  # on a strip that Kiln has muted, as opposed to the user


def strips_of(scene: bpy.types.Scene, uid: str | None = None) -> list[Any]:
    """Of one take or of all. The user may have cut a strip in parts, or put it in a meta strip."""
    strips = scene.sequence_editor.strips_all if scene.sequence_editor else ()
    ours = (s for s in strips if s.type == "SOUND" and s.sound and s.sound.kiln_take)
    return [strip for strip in ours if uid in (None, strip.sound.kiln_take)]


def play_only(scene: bpy.types.Scene, uid: str) -> None:
    for strip in strips_of(scene):
        if strip.sound.kiln_take == uid:
            if strip.pop(_HUSHED, False):
                strip.mute = False
        elif not strip.mute:
            strip.mute = strip[_HUSHED] = True


def put(take: Any, wav: bytes, frame: int) -> Any:
    """Returns the new strip, which takes the place, and the volume, of the take's last."""
    scene, earlier = take.id_data, strips_of(take.id_data, take.uid)
    editor = scene.sequence_editor_create()
    channel = earlier[0].channel if earlier else _free_channel(editor)
    volume = earlier[0].volume if earlier else 1.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"{bpy.path.clean_name(take.name)}.wav"
        files.write_bytes(path, wav)
        remove(scene, take.uid)
        strip = editor.strips.new_sound(take.name, str(path), channel, frame)
        strip.sound.pack()
        strip.sound.filepath = f"//{path.name}"  # where Unpack would put it
    strip.sound.kiln_take, strip.volume, strip.show_waveform = take.uid, volume, True
    play_only(scene, scene.kiln.shown_take)
    # From Blender 5 on, a sequencer shows its workspace's scene, and at first has none.
    for workspace in bpy.data.workspaces:
        if workspace.is_editable and not getattr(workspace, "sequencer_scene", True):
            workspace.sequencer_scene = scene
    return strip


def remove(scene: bpy.types.Scene, uid: str) -> None:
    for strip in strips_of(scene, uid):
        (strip.parent_meta() or scene.sequence_editor).strips.remove(strip)
    unused = [s for s in bpy.data.sounds if s.kiln_take == uid and not s.users]
    bpy.data.batch_remove(unused)


def _free_channel(editor: Any) -> int:
    if not (free := set(CHANNELS) - {strip.channel for strip in editor.strips}):
        raise KilnError("Every channel of the sequencer is in use; clear one for the sound")
    return min(free)
