"""The manual's level, as a player meets it in Godot."""

import json
import shutil
from pathlib import Path

from pytest import approx

# Each walks 6 m along Y from y = -4. A capsule's radius is a sixth of its height.
WALKS = {
    "through the doorway": ({"x": 0, "height": 1.8}, 2),
    "into the wall": ({"x": 1, "height": 1.8}, -0.15 - 0.3),
    "into the table": ({"x": -2, "height": 1.8}, -2.5 - 0.3),
    "under the table": ({"x": -2, "height": 0.6}, -0.15 - 0.1),
}


def test_a_player_is_stopped_by_what_is_there_and_by_nothing_else(do_job, make_godot):
    godot = make_godot()
    do_job("level", godot.folder)
    walks = [start | {"y": -4} for start, _ in WALKS.values()]
    order = {"scene": "res://level.tscn", "speed": 2, "ticks": 180, "walks": walks}
    (godot.folder / "order.json").write_text(json.dumps(order))
    shutil.copy(Path(__file__).with_name("walk.gd"), godot.folder)
    godot.call("--import")
    godot.call("--fixed-fps", "60", "--script", "walk.gd")
    ends = json.loads((godot.folder / "seen.json").read_bytes())
    for (name, (start, reached)), end in zip(WALKS.items(), ends, strict=True):
        assert end == approx((start["x"], reached, 0), abs=0.04), name  # a tick is 0.033
