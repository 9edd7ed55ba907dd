"""What fracturing costs, and how a glued wall and a glued beam behave.

    python benchmarks/destruction.py [fracture] [wall] [beam]

Times are of the processor, on one thread. The peer for fracturing is the bare Boolean
intersection of the same wall with the same pieces, by manifold3d.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from kiln.physics_core.clips import bake
from kiln.physics_core.fitting.fracture import Pattern, fracture
from kiln.physics_core.geometry.solids import from_manifold, volume
from kiln.physics_core.model import Body, Box, Glue, Hull, Material, Model, Plane, Sphere, Track
from manifold3d import Manifold

CONCRETE = Material(density=2400, friction=0.6)
WALL = 10, 0.3, 5
SOLIDS = {
    "wall": Manifold.cube(WALL),
    "hollow ball": Manifold.sphere(1, 64) - Manifold.sphere(0.8, 64),
}


def pieces(size: tuple, at: tuple, count: int, **fields) -> list[Body]:
    shards = fracture(*from_manifold(Manifold.cube(size, center=True)), Pattern(pieces=count))
    middles = [shard.vertices.mean(axis=0) for shard in shards]
    return [
        Body(f"{i}", Hull(s.vertices - m), position=m + at, material=CONCRETE, **fields)
        for i, (s, m) in enumerate(zip(shards, middles, strict=True))
    ]


def fracturing() -> None:
    for name, solid in SOLIDS.items():
        fracture(*from_manifold(solid), Pattern(pieces=2))  # loads SciPy
        for count in 1000, 10_000:
            started = time.process_time()
            shards = fracture(*from_manifold(solid), Pattern(pieces=count))
            seconds = time.process_time() - started
            lost = 1 - sum(volume(s.vertices, s.triangles) for s in shards) / solid.volume()
            cutters = [Manifold.hull_points(s.vertices) for s in shards[:: count // 100]]
            started = time.process_time()
            sum((solid ^ cutter).volume() for cutter in cutters)
            peer = (time.process_time() - started) * len(shards) / len(cutters)
            print(
                f"{name}, {len(shards):,} pieces: {seconds:.2f} s, ×{seconds / peer:.2f} of the "
                f"peer; {lost:.5%} of the volume is lost"
            )


def wall(count: int = 1000) -> None:
    own, hit = pieces(WALL, (0, 0, WALL[2] / 2), count), np.array([1, 0, 2.5])
    bodies = [*own, Body("ground", Plane(), type="fixed")]
    glue = Glue("wall", [body.id for body in own], anchored=True)
    for each in glue, replace(glue, anchored=False):
        clip = bake(Model(bodies, glues=[each], frame_end=241), threads=1)
        drift = np.linalg.norm(clip.positions - clip.positions[0], axis=2).max()
        print(
            f"{'anchored' if each.anchored else 'standing'} wall: {drift * 1000:.4f} mm in 10 s, "
            f"{len(clip.events.where('break'))} breaks; baked in {clip.seconds:.1f} s"
        )
    for speed in 5, 10, 20, 40:
        start = hit - (0, 1, 0)
        ball = Body("ball", Sphere(0.4), position=start, velocity=(0, speed, 0), mass=2000)
        clip = bake(Model([*bodies, ball], glues=[glue], frame_end=73), threads=1)
        moved = np.linalg.norm(clip.positions[-1] - clip.positions[0], axis=1)[:-1] > 1e-6
        reach = np.linalg.norm(clip.positions[0, :-1][moved] - hit, axis=1).max(initial=0)
        print(
            f"ball at {speed} m/s: {moved.sum()} pieces move, all within {reach:.2f} m; the ball "
            f"ends at y = {clip.positions[-1, -1, 1]:.1f}; 3 s baked in {clip.seconds:.1f} s"
        )


def beam() -> None:
    """A weight on the tip grows until the beam breaks."""
    root = Body("root", Box((1, 1, 1)), position=(-0.5, 0, 0), type="fixed")
    for length, depth, count in (2, 0.2, 10), (2, 0.2, 100), (3, 0.4, 60), (3, 0.4, 1000):
        own = pieces((length, 0.2, depth), (length / 2, 0, 0), count, gravity_scale=0)
        at, growing = (length - 0.1, 0, depth / 2 + 0.05), Track((0, 4), (0, 2))
        weight = Body("weight", Box((0.1,) * 3), position=at, mass=100, gravity_scale=growing)
        strength = 100 * 9.81 * at[0] / (0.2 * depth**2 / 6)
        glue = Glue("beam", [body.id for body in own], strength=strength, anchored=True)
        clip = bake(Model([*own, root, weight], glues=[glue], frame_end=73), threads=1)
        share = clip.events.where("break")[0].time / 2
        print(f"beam of {length} × {depth} m in {count} pieces: breaks at {share:.1%} of theory")


if __name__ == "__main__":
    parts = {"fracture": fracturing, "wall": wall, "beam": beam}
    for name in sys.argv[1:] or parts:
        parts[name]()
