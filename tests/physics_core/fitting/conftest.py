from itertools import pairwise, product

import numpy as np
import pytest
from kiln.physics_core.geometry.solids import from_manifold, to_manifold, union
from kiln.physics_core.model import Compound
from kiln.physics_core.model.surfaces import surface
from manifold3d import Manifold
from scipy.spatial.transform import Rotation


class Shop:
    """Makes meshes, and judges colliders with manifold3d, which shares no code with the fitting."""

    def box(self, *spans):
        return np.array(list(product(*spans)), float)

    def fused(self, clouds, turn=None):
        """The hulls of some points as one surface, with no seams to follow."""
        solid = union([Manifold.hull_points(np.round(cloud, 9)) for cloud in clouds])
        vertices, triangles = from_manifold(solid.simplify(1e-8))
        return self.turned(vertices, turn), triangles

    def turned(self, points, seed):
        return points if seed is None else Rotation.random(random_state=seed).apply(points)

    def swept(self, profile, sides, arc=2 * np.pi):
        r, z = np.transpose(profile)
        rings = [np.c_[r * np.cos(a), r * np.sin(a), z] for a in np.linspace(0, arc, sides + 1)]
        return [np.vstack(pair) for pair in pairwise(rings)]

    def grid(self, columns, rows, size=(1, 1), at=(0, 0, 0)):
        x, y = np.meshgrid(np.linspace(0, size[0], columns + 1), np.linspace(0, size[1], rows + 1))
        index = np.arange(x.size).reshape(x.shape)
        a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
        vertices = np.c_[x.ravel(), y.ravel(), np.zeros(x.size)] + at
        return vertices, np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)

    def surface(self, child, sides=32):
        return surface(Compound([child]), sides)

    def solid(self, colliders):
        return union([to_manifold(*self.surface(child)) for child in colliders])

    def outside(self, points, solid):
        """The greatest distance from any of the points to a solid."""
        points = points[np.array(solid.winding_number(points)) == 0]
        specks = (Manifold.cube((1e-7,) * 3).translate(point) for point in points)
        return max((solid.min_gap(speck, 1e3) for speck in specks), default=0.0)

    def samples(self, vertices, triangles, count=300):
        rng = np.random.default_rng(0)
        corners = vertices[triangles[rng.integers(len(triangles), size=count)]]
        return np.einsum("ij,ijk->ik", rng.dirichlet((0.5,) * 3, count), corners)


@pytest.fixture
def shop():
    return Shop()
