"""Bakes three samples, and renders them side by side as the README's moving picture.

python tools/run.py python tools/animation.py
"""

import os
import tempfile
from pathlib import Path

import bpy
import kiln
from kiln.addon import api
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
PICTURE = ROOT / "docs" / "images" / "samples.gif"
SHOTS = {"wall": (8, 72), "ragdoll": (14, 72), "demolition": (14, 80)}  # first frame; lens in mm
SIZE, GAP = (280, 220), 4  # pixels
COUNT, STEP = 44, 2  # pictures, and the frames between them


def set_look(scene: bpy.types.Scene) -> None:
    """A sun and a glow in place of bounced light, so that a few samples leave no noise."""
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.dither_intensity, scene.view_settings.view_transform = 0, "Standard"
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 6, 0, False
    scene.world.cycles_visibility.diffuse = scene.world.cycles_visibility.glossy = False
    paint = bpy.data.materials["Paint"]
    paint.cycles.emission_sampling = "NONE"
    inputs = paint.node_tree.nodes["Principled BSDF"].inputs
    paint.node_tree.links.new(inputs["Base Color"].links[0].from_socket, inputs["Emission Color"])
    inputs["Emission Strength"].default_value = 0.25
    inputs["Specular IOR Level"].default_value = 0


def main(scratch: Path) -> None:
    kiln.register()
    pitch = SIZE[0] + GAP
    pictures = [Image.new("RGB", (len(SHOTS) * pitch - GAP, SIZE[1])) for _ in range(COUNT)]
    for column, (name, (first, lens)) in enumerate(SHOTS.items()):
        bpy.ops.wm.open_mainfile(filepath=str(ROOT / "sample_blends" / f"{name}.blend"))
        scene = bpy.context.scene
        scene.frame_end = first + COUNT * STEP
        api.bake()
        set_look(scene)
        scene.camera.data.lens, scene.render.filepath = lens, str(scratch)
        for index, picture in enumerate(pictures):
            scene.frame_set(first + index * STEP)
            bpy.ops.render.render(write_still=True)
            with Image.open(scratch) as shot:
                picture.paste(shot, (column * pitch, 0))
    # With one palette and no dither, what holds still is stored once.
    palette = pictures[COUNT // 2].quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    start, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    start.save(PICTURE, save_all=True, append_images=rest, duration=1000 * STEP // 24, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "frame.png")
    os._exit(0)  # bpy 4.5 can hang when Python exits
