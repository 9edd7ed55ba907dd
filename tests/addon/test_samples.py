"""Each sample does what its name promises."""

import math
from importlib import import_module
from pathlib import Path

import bpy
import pytest
from kiln.addon import api
from kiln.physics_core.model.values import samples

SAMPLES = Path(__file__).parents[2] / "sample_blends"


def test_every_domino_stands_until_the_ball_comes_and_then_falls(played):
    frames = played("dominoes")
    names = [name for name in frames[0] if name.startswith("Domino")]
    assert min(frames[12][name][2][2] for name in names) > math.cos(math.radians(0.1))
    assert max(frames[-1][name][2][2] for name in names) < math.cos(math.radians(45))
    (strip,) = bpy.context.scene.sequence_editor.strips
    assert strip.sound.packed_file and not strip.mute


def test_the_ball_breaks_the_wall_and_stays_on_its_chain(played):
    frames = played("wall")
    bricks = [name for name in frames[0] if "Brick" in name]
    moved = [(frames[-1][n].translation - frames[0][n].translation).length for n in bricks]
    assert sum(distance > 0.5 for distance in moved) > len(bricks) / 4
    reach = [
        (at["Wrecking Ball"].translation - at["Ball Link"].translation).length for at in frames
    ]
    assert max(reach) < reach[0] + 0.005  # the chain starts taut


def test_the_door_and_the_drawer_open_as_far_as_their_limits(played):
    frames = played("cabinet")
    doors, drawers = (
        [at["Cabinet"].inverted() @ at[name] for at in frames] for name in ("Door", "Drawer")
    )
    assert math.degrees(min(door.to_euler().z for door in doors)) == pytest.approx(-110, abs=1)
    slid = [drawers[0].translation.y - drawer.translation.y for drawer in drawers]
    assert max(slid) == pytest.approx(0.34, abs=0.002)


@pytest.mark.parametrize("name", sorted(path.stem for path in SAMPLES.glob("recipes/*.py")))
def test_the_script_makes_the_same_bodies_as_the_file_holds(name, addon, monkeypatch):
    monkeypatch.syspath_prepend(SAMPLES)
    import_module(f"recipes.{name}").build()
    made = api.read_model()
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / f"{name}.blend"))
    for new, saved in zip(made.bodies, api.read_model().bodies, strict=True):
        assert (new.id, new.material) == (saved.id, saved.material)
        assert samples(new.type) == samples(saved.type)
