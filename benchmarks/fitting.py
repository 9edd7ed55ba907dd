"""Times collider fitting against peers in the same run, in CPU seconds.

    python benchmarks/fitting.py                    # hulls, k-DOPs and welds of large meshes
    python benchmarks/fitting.py chair.glb nut.obj  # parts against CoACD, at CoACD's own error

The second form needs `pip install coacd trimesh`.
"""

import sys
import time
from pathlib import Path

import numpy as np
from kiln.physics_core.fitting import Recipe, fit, measure
from kiln.physics_core.geometry.sampling import diagonal
from kiln.physics_core.model import Child, Hull, Sphere
from kiln.physics_core.model.surfaces import surface
from scipy.spatial import ConvexHull


def timed(function, *arguments, **settings):
    started = time.process_time()
    result = function(*arguments, **settings)
    return result, time.process_time() - started


def large_meshes():
    """A ball is the worst case for a hull, and parting every triangle is the worst for a weld."""
    fit(*surface(Sphere(1)), Recipe("kdop", best_axes=True))  # so that no import is timed
    for sides in 316, 1000:
        vertices, triangles = surface(Sphere(10), sides)
        parted = vertices[triangles].reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)
        _, qhull = timed(ConvexHull, vertices)
        _, unique = timed(np.unique, parted[0], axis=0, return_inverse=True)
        for name, mesh, recipe, peer, peer_seconds in (
            ("hull of 64 vertices", (vertices, triangles), Recipe("hull"), "Qhull", qhull),
            ("26-DOP", (vertices, triangles), Recipe("kdop", planes=26), "Qhull", qhull),
            ("weld", parted, Recipe("mesh"), "numpy.unique", unique),
            ("weld, simplify", parted, Recipe("mesh", tolerance=0.02), "numpy.unique", unique),
        ):
            _, seconds = timed(fit, *mesh, recipe)
            print(
                f"{len(triangles):9,} triangles  {name:20} {seconds:6.2f} s"
                f"  {seconds / peer_seconds:5.2f} × {peer}",
                flush=True,
            )


def against_coacd(path):
    import coacd
    import trimesh

    coacd.set_log_level("error")
    loaded = trimesh.load_scene(path, skip_materials=True).to_mesh()
    welded = trimesh.Trimesh(loaded.vertices, loaded.faces)
    mesh = np.array(welded.vertices), np.array(welded.faces)
    hulls, their_seconds = timed(coacd.run_coacd, coacd.Mesh(*mesh))
    theirs = tuple(Child(Hull(points)) for points, _ in hulls)
    ours, our_seconds = timed(fit, *mesh, Recipe("parts", tolerance=max(measure(*mesh, theirs))))
    for name, colliders, seconds in (
        ("CoACD", theirs, their_seconds),
        ("Kiln", ours.colliders, our_seconds),
    ):
        uncovered, filled = np.divide(measure(*mesh, colliders), diagonal(mesh[0]))
        vertices = sum(len(surface(child.shape)[0]) for child in colliders)
        print(
            f"{Path(path).name:24} {name:6} {len(colliders):3} parts {vertices:5} vertices"
            f" {filled:6.2%} filled {uncovered:6.2%} uncovered {seconds:6.1f} s"
            f"  {seconds / their_seconds:4.2f} × CoACD",
            flush=True,
        )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        against_coacd(argument)
    if not sys.argv[1:]:
        large_meshes()
