"""What forces and triggers cost on the falling rocks, as a ratio to the same scene without them.

    python benchmarks/forces.py [ROCKS]

The worlds take turns frame by frame, on one thread. None of the additions is strong enough to
change how the rocks fall.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

from kiln.physics_core import model
from kiln.physics_core.engine import World

sys.path.insert(0, str(Path(__file__).parent / "solver"))
from run import to_model
from scenes import rubble

FRAMES = 96
ADDITIONS = {
    "nothing": {},
    "an attractor": {"forces": [model.Attractor("", strength=1e-6)]},
    "a wind": {"forces": [model.Wind("", velocity=(1, 0, 0))]},
    "an explosion": {"forces": [model.Explosion("", position=(0, 0, 9), blast=1e-6, time=2)]},
    "a trigger that all cross": {
        "triggers": [model.Trigger("", model.Box((99, 99, 0.01)), position=(0, 0, 5))]
    },
}


def main(count: int = 2000) -> None:
    scene = to_model(rubble(count), "normal", True)
    worlds = {name: World(replace(scene, **more), threads=1) for name, more in ADDITIONS.items()}
    small = to_model(rubble(20), "normal", True)
    for more in ADDITIONS.values():  # loads the compiled code
        world = World(replace(small, **more), threads=1)
        for _ in range(FRAMES):
            world.step()
    seconds = dict.fromkeys(worlds, 0.0)
    for _ in range(FRAMES):
        for name, world in worlds.items():
            started = time.process_time()
            world.step()
            seconds[name] += time.process_time() - started
    for name, world in worlds.items():
        ratio = seconds[name] / seconds["nothing"]
        print(f"{name:26}{seconds[name]:7.2f} s  ×{ratio:.2f}  {len(world.events):,} events")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
