import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from kiln.physics_core import worker
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats.kiln_json import fingerprint
from kiln.physics_core.model import Body, Hull, Model
from kiln.physics_core.worker.jobs import JOBS, JobKind

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def sample_jobs(monkeypatch):
    worker.shutdown()  # a worker takes the import path as it starts
    monkeypatch.syspath_prepend(HERE)
    for name in "echo", "process_id", "count_for_ever", "hang", "fail":
        monkeypatch.setitem(JOBS, name, JobKind("sample_jobs", name, "test"))
    yield
    worker.shutdown()


def run(name, *args):
    job = worker.start(name, *args)
    assert job.wait(60)
    return job.result()


def started(name, progress):
    job, deadline = worker.start(name), time.monotonic() + 60
    while job.progress != progress:
        assert time.monotonic() < deadline and not job.done
        time.sleep(0.01)
    return job


def test_a_model_larger_than_a_pipe_comes_back_whole():
    points = np.random.default_rng(1).normal(size=(100_000, 3))
    model = Model([Body("Stein \u00df\n\x1a", Hull(points))])
    echoed = run("echo", model)
    assert type(echoed) is Model
    assert fingerprint(echoed) == fingerprint(model)
    assert not echoed.bodies[0].shape.points.flags.writeable


def test_errors_keep_their_kind_and_the_worker_stays_warm():
    first = run("process_id")
    with pytest.raises(KilnError, match="^Mass is zero$"):
        run("fail", KilnError("Mass is zero"))
    with pytest.raises(KilnError, match="not enough memory"):
        run("fail", MemoryError())
    with pytest.raises(RuntimeError, match="(?s)sample_jobs.py.*ZeroDivisionError"):
        run("fail", ZeroDivisionError())
    assert run("process_id") == first != os.getpid()


def test_cancelling_keeps_the_worker_warm(monkeypatch):
    monkeypatch.setattr(worker.client, "GRACE_SECONDS", 60)
    first = run("process_id")
    job = started("count_for_ever", ("Counting", 0.5))
    job.cancel()
    assert job.done
    with pytest.raises(worker.Cancelled):
        job.result()
    assert run("process_id") == first


def test_cancelling_stops_a_job_that_does_not_listen(monkeypatch):
    monkeypatch.setattr(worker.client, "GRACE_SECONDS", 0.05)
    first = run("process_id")
    started("hang", ("Compiling", 0.25)).cancel()
    assert run("process_id") != first


def test_a_queued_job_shows_the_progress_ahead_and_is_cancelled_alone():
    ahead = started("count_for_ever", ("Counting", 0.5))
    dropped, kept = worker.start("hang"), worker.start("echo", 2)
    assert kept.progress == ("Counting", 0.5)
    dropped.cancel()
    assert not ahead.done
    ahead.cancel()
    assert kept.wait(60) and kept.result() == 2


def test_another_lane_does_not_wait(monkeypatch):
    monkeypatch.setitem(JOBS, "aside", JobKind("sample_jobs", "echo", "other"))
    started("hang", ("Compiling", 0.25))
    assert run("aside", 3) == 3


def test_a_killed_worker_is_an_error_and_the_next_job_starts_another():
    first = run("process_id")
    job = started("hang", ("Compiling", 0.25))
    os.kill(first, signal.SIGTERM)
    assert job.wait(60)
    with pytest.raises(KilnError, match="worker process stopped"):
        job.result()
    assert run("process_id") != first


def test_a_python_that_cannot_start_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(KilnError, match="Cannot start"):
        run("echo", 1)


def test_shutdown_cancels_every_job():
    jobs = started("hang", ("Compiling", 0.25)), worker.start("echo", 1)
    worker.shutdown()
    for job in jobs:
        with pytest.raises(worker.Cancelled):
            job.result()


CALLER = """
import importlib, os, sys, time
package, sys.path[:0] = sys.argv[1], sys.argv[2:]
worker, model = (importlib.import_module(f"{package}.{name}") for name in ("worker", "model"))
for name in "package_of", "hang":
    worker.jobs.JOBS[name] = worker.jobs.JobKind("sample_jobs", name, "test")
print(worker.start("package_of", model.Sphere(1)).result(), flush=True)
job = worker.start("hang")
while job.progress[0] != "Compiling":
    time.sleep(0.01)
os._exit(0)
"""


@pytest.mark.parametrize("package", ["physics_core", "bl_ext.user_default.kiln.physics_core"])
def test_it_runs_under_any_package_name_and_ends_with_a_caller_that_crashes(
    package, root, tmp_path
):
    folder = tmp_path / "Zoë's add-ons"
    shutil.copytree(root / "physics_core", folder.joinpath(*package.split(".")))
    # The worker shares the caller's standard error, so this returns only once both have ended.
    caller = subprocess.run(
        [sys.executable, "-c", CALLER, package, folder, HERE],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (caller.stdout.strip(), caller.stderr) == (f"{package}.model.shapes", "")
