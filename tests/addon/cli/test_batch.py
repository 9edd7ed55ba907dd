"""Many files, and variations, on this machine's cores and on a cluster on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.errors import KilnError
from kiln.physics_core.worker import cluster


@pytest.fixture
def heaps(studio, tmp_path):
    """Files in which a last bit's difference would grow."""

    def make(count):
        boxes = [studio.box(f"Box {i}", 0.3, at=(0.1 * i, 0, 0.5 + 0.4 * i)) for i in range(4)]
        api.add_ground()
        names = [f"tas é {number}.blend" for number in range(count)]
        for number, name in enumerate(names):
            boxes[0].kiln.body.spin = (3, 2 + number, 1)
            bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / name), copy=True)
        return names

    return make


def keys_in(studio, path):
    bpy.ops.wm.open_mainfile(filepath=str(Path(path).absolute()))
    return {ob.name: studio.keys(ob) for ob in bpy.data.objects if ob.name.startswith("Box")}


def reported(field):
    return [entry.get(field) for entry in json.loads(Path("r.json").read_text())["files"]]


def test_a_second_run_redoes_only_what_has_changed(kiln, heaps):
    names = heaps(4)
    Path("bad.blend").write_text("to do")
    call = "bake", *names, "bad.blend", "-o", "out", "--report", "r.json"
    kiln(*call, status=1)
    assert sorted(os.listdir("out")) == names

    os.utime(names[0])
    shutil.copy(names[0], names[1])
    os.remove(Path("out", names[2]))
    written = Path("out", names[3]).stat().st_mtime_ns
    done = kiln(*call, status=1)
    assert reported("skipped") == [True, False, False, True, False]
    assert reported("bodies") == [4, 4, 4, 4, None]
    assert done.stdout.count("up to date") == 2 and "bad.blend" in done.stderr
    assert Path("out", names[3]).stat().st_mtime_ns == written

    for flags, skipped in ("--jobs 1", True), ("--force", False), ("--frames 1-5", False):
        kiln("bake", *names[:2], "-o", "out", "--report", "r.json", *flags.split())
        assert reported("skipped") == [skipped] * 2
    kiln("bake", *names[:2], "-o", "out", "--report", "r.json")
    assert reported("frames") == [[1, 25]] * 2


def test_a_change_to_a_file_that_an_input_links_is_noticed(kiln, studio, tmp_path):
    box = studio.box(type=None)
    for name in "a", "b":
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / name), export_format="GLTF_SEPARATE")
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {box.data})
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.meshes = ["Box"]
    box.data = linked.meshes[0]
    api.add_bodies([box])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "c.blend"), copy=True)
    call = "export a.gltf b.gltf c.blend -o out --target godot --report r.json"
    kiln(*call.split())
    for name in "a.bin", "library.blend":
        with open(name, "ab") as file:
            file.write(bytes(4))
    kiln(*call.split())
    assert reported("skipped") == [False, True, False]


def test_a_file_that_crashes_blender_fails_alone(kiln, heaps, tmp_path):
    names = heaps(2)
    script = bpy.data.texts.new("crash.py")
    script.write("import os; os._exit(3)")
    script.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crash.blend"), copy=True)
    flags = "-o out --shape box --allow-scripts --jobs 1"
    done = kiln("fit", names[0], "crash.blend", names[1], *flags.split(), status=1)
    assert sorted(os.listdir("out")) == names
    assert done.stderr.startswith("kiln: crash.blend: ") and "crashed" in done.stderr


VARY = ["--variations", "12", "--keep", "2", "--body", "Box 0", "--side=-x", "--report", "r.json"]


def test_variations_take_their_goal_from_flags_and_scripts_need_trust(kiln, studio, tmp_path):
    studio.scene.frame_end = 48
    studio.box("Box 0", 0.016, at=(0, 0, 0.1)).kiln.body.spin = (5, 20, 3)
    api.add_ground()
    settings = studio.scene.kiln.variations
    settings.spread.spin, settings.goal = 30, "SCRIPT"
    settings.script = bpy.data.texts.new("goal.py")
    settings.script.write("open('ran', 'w').close()")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "die.blend"), copy=True)
    call = "bake", "die.blend", "-o", "out.blend"
    assert "--allow-scripts" in kiln(*call, *VARY, status=1).stderr and not os.path.exists("ran")
    assert "needs --variations" in kiln(*call, "--keep", "2", status=2).stderr

    kiln(*call, *VARY, "--variations", "30", "--goal", "lands-up")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert studio.scene.kiln.takes.keys() == [each["take"] for each in reported("variations")[0]]
    assert studio.world(bpy.data.objects["Box 0"], 48)[2, 0] == pytest.approx(-1, abs=1e-3)


def until(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class Farm:
    """A scheduler and workers, started as the manual says."""

    def __init__(self, folder):
        self.folder, self.processes = folder, {}

    def open(self):
        distributed = pytest.importorskip("distributed")
        self.start("scheduler", "scheduler", "--port=0", "--scheduler-file=scheduler.json")
        place = self.folder / "scheduler.json"
        until(lambda: place.exists() and place.read_text().endswith("}"))
        self.address = json.loads(place.read_text())["address"]
        self.client = distributed.Client(self.address, timeout=120, set_as_default=False)

    def start(self, name, *arguments):
        local = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *local]
        self.processes[name] = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)

    def hire(self, *names):
        count = len(self.client.nthreads()) + len(names)
        for name in names:
            self.start(name, "worker", self.address, "--nthreads=1", "--no-nanny", f"--name={name}")
        self.client.wait_for_workers(count, 600)

    def kill_a_worker_after(self, calls):
        """One that is in the middle of a call, once so many have been done."""

        def done():
            counts = self.client.run(lambda dask_worker: dask_worker.state.executed_count)
            return sum(counts.values())

        start = done()
        until(lambda: done() - start >= calls)
        busy = until(lambda: [worker for worker, keys in self.client.processing().items() if keys])
        self.processes[self.client.scheduler_info()["workers"][busy[0]]["name"]].kill()
        until(lambda: len(self.client.nthreads()) == 1)


@pytest.fixture
def farm(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("farm"))
    try:
        farm.open()
        yield farm
        farm.client.close()
    finally:
        for process in farm.processes.values():
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_bits_though_a_worker_is_killed(kiln, studio, heaps, farm):
    names = heaps(6)
    Path("bad.blend").write_text("to do")
    farm.hire("a", "b")

    def with_a_loss(calls, *arguments, **options):
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(kiln, *arguments, "--cluster", farm.address, **options)
            farm.kill_a_worker_after(calls)
            running.result()

    with_a_loss(2, "bake", *names, "bad.blend", "-o", "far", status=1)
    kiln("bake", *names, "-o", "near")
    assert sorted(path.name for path in Path("far").glob("[!.]*")) == names
    baked = [keys_in(studio, Path("near", name)) for name in names]
    assert [keys_in(studio, Path("far", name)) for name in names] == baked
    assert baked[0] != baked[1]

    farm.hire("c")
    call = "bake", names[0], *VARY, "--variations", "60", "-o"
    with_a_loss(10, *call, "far.blend")
    ranks = reported("variations")
    kiln(*call, "near.blend")
    assert reported("variations") == ranks
    assert keys_in(studio, "far.blend") == keys_in(studio, "near.blend")


def test_a_cluster_without_workers_or_scheduler_says_so(farm, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KilnError, match="has no workers"):
        patch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.2)
        cluster.Cluster(farm.address)
    farm.hire("a")
    with cluster.Cluster(farm.address) as executor:
        assert executor.submit(np.hypot, 3, 4).result() == 5
        waiting = executor.submit(time.sleep, 600)
        until(lambda: any(farm.client.processing().values()))
        farm.client.close()
        farm.processes["scheduler"].kill()
        with pytest.raises(KilnError, match="was lost"):
            waiting.result(120)


def test_results_that_are_slow_to_fetch_all_arrive(farm, monkeypatch):
    monkeypatch.setattr(cluster, "_POLL_SECONDS", 0.002)  # so that polls end during fetches
    farm.hire("a")
    with cluster.Cluster(farm.address) as executor:
        sizes = range(200_000, 200_030)
        assert [len(result) for result in executor.map(np.ones, sizes)] == list(sizes)


def test_an_unreachable_cluster_is_one_plain_line(kiln, heaps):
    pytest.importorskip("distributed")
    with socket.socket() as closed:  # bound, so that it is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = kiln("bake", *heaps(2), "-o", "out", "--cluster", address, status=1)
    (line,) = done.stderr.splitlines()
    assert "Cannot reach" in line and address in line
    assert not list(Path().glob("out/*"))
