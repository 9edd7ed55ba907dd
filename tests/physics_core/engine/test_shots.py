import pytest
from kiln.physics_core.model import Box, Shot


def test_it_strikes_the_first_body_where_it_hits(lab):
    lab.add(Box((1, 1, 1)), (0, 0, 0), id="gun", type="fixed")
    lab.add(Box((1, 1, 1)), (2, 0, 0), id="glass", layers=["Glass"])
    lab.add(Box((1, 1, 1)), (4, 0.3, 0), id="crate", mass=6)
    lab.add(Box((1, 1, 1)), (8, 3, 0), id="far")
    aim = {"rotation": lab.turn(90, (0, 1, 0)), "mask": ["Default"], "impulse": 3, "time": 0.5}
    shots = [Shot("shot", **aim), Shot("short", position=(0, 3, 0), range=7, **aim)]
    clip = lab.bake(1, forces=shots, gravity=(0, 0, 0))

    assert not clip.velocities[12].any() and not clip.velocities[-1, [0, 2]].any()
    assert clip.velocities[13, 1] == pytest.approx((0.5, 0, 0))
    assert clip.spins[13, 1] == pytest.approx((0, 0, 3 * 0.3))  # its inertia is 1
    shot, miss = clip.events
    assert (shot.kind, shot.source, shot.body_a, shot.time) == ("shot", "shot", "crate", 0.5)
    assert (*shot.place, *shot.normal, shot.impulse) == pytest.approx(
        (3.5, 0, 0, -1, 0, 0, 3), abs=1e-6
    )
    assert (miss.kind, miss.place) == ("miss", pytest.approx((7, 3, 0), abs=1e-6))
