import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kiln.physics_core import worker
from kiln.physics_core.clips import bake, goals
from kiln.physics_core.clips.variations import Search, Spread, bake_varied, varied
from kiln.physics_core.errors import KilnError
from kiln.physics_core.model import Body, Box, Model, Sphere, Track, Trigger
from kiln.physics_core.worker import client

ZONE = Trigger("zone", Box((1, 1, 1)), position=(2, 0, 0))


def drifting(velocity=(2, 0, 0), spin=(0, 0, 0), zone=ZONE):
    bodies = (
        Body("ball", Sphere(0.1), velocity=velocity, spin=spin),
        Body("other", Sphere(0.1), position=(0, 9, 0)),
    )
    return Model(bodies, gravity=(0, 0, 0), frame_end=25, triggers=(zone,))


def test_a_seed_changes_the_launched_bodies_within_the_spread():
    spread = Spread(position=0.1, rotation=0.2, velocity=0.3, spin=0.4)
    starts = [varied(drifting(), spread, seed).bodies for seed in range(1, 200)]
    assert all(other.velocity == (0, 0, 0) for _, other in starts)
    for name, middle in ("position", 0), ("velocity", (2, 0, 0)), ("spin", 0):
        sizes = np.linalg.norm(
            np.array([getattr(ball, name) for ball, _ in starts]) - middle, axis=1
        )
        assert 0.9 * getattr(spread, name) < sizes.max() <= getattr(spread, name)
    assert varied(drifting(), spread, 0).bodies[0].velocity == (2, 0, 0)


def test_a_bodys_change_does_not_depend_on_the_others():
    alone = Model(drifting().bodies[:1])
    both = Spread(bodies=("other", "ball"))
    assert varied(alone, Spread(), 7).bodies[0].spin == varied(drifting(), both, 7).bodies[0].spin


def scored(goal, model, *arguments):
    return goal(model, "ball", *arguments)(bake(model, threads=1))


def test_goals_measure_what_they_say():
    assert scored(goals.ends_inside, drifting(), "zone") == pytest.approx(0.5)
    assert scored(goals.ends_inside, drifting((1, 0, 0)), "zone") == pytest.approx(-0.5)
    assert scored(goals.stays_out, drifting((1, 0, 0)), "zone") == pytest.approx(0.5)
    assert scored(goals.stays_out, drifting((70, 0, 0)), "zone") < 0  # between two frames
    assert scored(goals.lands_up, drifting(), (0, 0, 2)) == 1
    assert scored(goals.lands_up, drifting(), (1, 0, 0)) < 0
    assert scored(goals.lands_up, drifting(spin=(2 * np.pi, 0, 0)), (0, 0, 1)) < 0  # in mid-roll


def test_a_region_may_move_or_ride_on_a_body():
    moving = Trigger("zone", Box((1, 1, 1)), position=Track((0, 1), ((9, 9, 9), (2, 0, 0.25))))
    riding = Trigger("zone", Box((1, 1, 1)), body="other", position=(2, -9, 0.1))
    assert scored(goals.ends_inside, drifting(zone=moving), "zone") == pytest.approx(0.25)
    assert scored(goals.ends_inside, drifting(zone=riding), "zone") == pytest.approx(0.4)


def test_the_pool_and_any_other_executor_give_the_same_best():
    model, seeds = drifting(), range(1, 9)
    goal = goals.ends_inside(model, "ball", "zone")
    scores = {seed: goal(bake_varied(model, Spread(), seed)) for seed in seeds}
    try:
        for executor in worker.Pool(2), ThreadPoolExecutor(1):
            with executor:
                best = Search(executor, model, goal, seeds, keep=3).result()
            assert [each.seed for each in best] == sorted(scores, key=scores.get)[:-4:-1]
            alone = bake_varied(model, Spread(), best[0].seed)
            assert best[0].clip.positions.tobytes() == alone.positions.tobytes()
    finally:
        worker.shutdown()


def test_a_pool_that_is_cancelled_leaves_no_process_of_its_own():
    pool = worker.Pool(2)
    futures = [pool.submit(time.sleep, 60) for _ in range(3)]
    while (
        len(processes := [lane.process for lane in list(client._lanes.values()) if lane.running])
        < 2
    ):
        time.sleep(0.01)
    pool.shutdown(cancel_futures=True)
    assert all(future.done() for future in futures)
    assert all(process.wait(30) is not None for process in processes)


@pytest.mark.parametrize(
    "start, message",
    [
        (lambda e: Search(e, drifting(), lambda clip: None, [1]).result(), "must give a number"),
        (lambda e: Search(e, drifting(), len, []), "at least one seed"),
        (lambda e: Search(e, drifting(), len, [1], spread=Spread(bodies=("x",))), '"x" is not a'),
        (lambda e: goals.ends_inside(drifting(), "ball", "nowhere"), "must be a trigger"),
        (lambda e: goals.lands_up(drifting(), "zone"), "not a dynamic body"),
        (lambda e: goals.lands_up(drifting(), "ball", (0, 0, 0)), "no direction"),
    ],
)
def test_bad_input_is_named(start, message):
    with ThreadPoolExecutor(1) as executor, pytest.raises(KilnError, match=message):
        start(executor)
