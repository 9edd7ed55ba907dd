import math

import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import BallJoint, Body, Box, Hull, Material, Mesh, Model, Pose


class Lab:
    """Builds a scene body by body, and bakes it. Friction and restitution are the pair's."""

    def __init__(self):
        self.bodies, self.joints = [], []

    def add(self, shape, at=(0, 0, 0), friction=0.6, restitution=0.0, **fields):
        rules = {"friction_combine": "minimum", "restitution_combine": "maximum"}
        fields.setdefault("material", Material(friction=friction, restitution=restitution, **rules))
        name = fields.pop("id", f"body {len(self.bodies)}")
        self.bodies.append(Body(name, shape, position=at, **fields))
        return name

    def cube(self, edge, at, **fields):
        return self.add(Box((edge,) * 3), at, **fields)

    def floor(self, at=(0, 0), **fields):
        return self.add(Box((200, 200, 2)), (*at, -1), type="fixed", friction=10, **fields)

    def stack(self, count, edge, at=(0, 0), **fields):
        return [self.cube(edge, (*at, (i + 0.5) * edge), **fields) for i in range(count)]

    def heap(self, count, size=0.25, at=(0, 0)):
        """Seeded rocks, in a loose column above the floor."""
        rng, side = np.random.default_rng(5), math.ceil((count / 4) ** 0.5)
        kinds = [p / np.linalg.norm(p, axis=1)[:, None] for p in rng.normal(size=(4, 14, 3))]
        kinds = [Hull(p * size) for p in kinds]
        cells = [(i % side, i // side % side, i // side**2 + 0.5) for i in range(count)]
        return [
            self.add(
                kinds[i % 4], np.multiply(c, 2.1 * size) + (*at, 0), rotation=rng.normal(size=4)
            )
            for i, c in enumerate(cells)
        ]

    def join(self, a, b, at, kind=BallJoint, axis=(0, 0, 1), **fields):
        across = np.cross((0, 0, 1), axis)
        turn = (1 + axis[2], *across)
        frames = []
        for name in a, b:
            body = next((body for body in self.bodies if body.id == name), None)
            position, rotation = (
                (body.position, body.rotation) if body else ((0, 0, 0), (1, 0, 0, 0))
            )
            position, back = (
                getattr(position, "values", [position])[0],
                quaternions.conjugate(rotation),
            )
            local = quaternions.rotate(back, np.subtract(at, position))
            frames.append(Pose(local, quaternions.multiply(back, turn)))
        name = f"joint {len(self.joints)}"
        self.joints.append(kind(name, a, b, frame_a=frames[0], frame_b=frames[1], **fields))

    def model(self, seconds, frame_rate=24, **fields):
        frames = round(seconds * frame_rate)
        return Model(
            self.bodies, self.joints, frame_rate=frame_rate, frame_end=frames + 1, **fields
        )

    def bake(self, seconds, **fields):
        return bake(self.model(seconds, **fields))

    @staticmethod
    def turn(degrees, axis):
        return quaternions.from_rotation_vector(np.radians(degrees) * np.array(axis, float))

    @staticmethod
    def grid(cells, half, height=lambda x, y: 0 * x, **fields):
        x, y = np.meshgrid(*[np.linspace(-half, half, cells + 1)] * 2)
        corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
        triangles = (corner + (0, 1, cells + 2, 0, cells + 2, cells + 1)).reshape(-1, 3)
        return Mesh(np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3), triangles, **fields)


@pytest.fixture
def lab():
    return Lab()
