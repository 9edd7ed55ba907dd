"""Real engines, which load what Kiln exports and tell what became of it, in Kiln's axes."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from kiln.physics_core.formats import godot as godot_format
from kiln.physics_core.formats import mjcf
from kiln.physics_core.formats.conversion import convert
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.geometry import quaternions

HERE = Path(__file__).parent
RATE = 60  # samples a second
FROM_GODOT = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass
class Motion:
    """Of one body or visible object, over time."""

    positions: np.ndarray
    axes: np.ndarray
    mass: float | None = None
    center: np.ndarray | None = None  # in its own axes
    inertia: np.ndarray | None = None

    def place(self, point):
        return self.positions + self.axes @ point

    def turn_about(self, axis):
        """Since the start, in radians, with whole turns counted."""
        turns = quaternions.from_matrix(self.axes @ self.axes[0].T)
        return np.unwrap(2 * np.arctan2(turns[:, 1:] @ axis, turns[:, 0]))


class MuJoCo:
    name = "MuJoCo"

    def __init__(self):
        import mujoco

        # MuJoCo's own handler would write MUJOCO_LOG.TXT into the current folder.
        mujoco.set_mju_user_warning(warnings.warn)

    def load(self, model, losses=None):
        import mujoco

        losses = losses or Losses()
        text = mjcf.document(convert(model, mjcf.TARGET, losses), "Test", losses)
        return mujoco.MjModel.from_xml_string(text)

    def run(self, model, seconds):
        return self.play(self.load(model), seconds)

    def play(self, loaded, seconds):
        import mujoco

        data, poses = mujoco.MjData(loaded), []
        if loaded.nkey:
            mujoco.mj_resetDataKeyframe(loaded, data, loaded.key("start").id)
        for sample in range(round(seconds * RATE) + 1):
            while data.time < sample / RATE - loaded.opt.timestep / 2:
                mujoco.mj_step(loaded, data)
                assert not data.warning.number.any()
            mujoco.mj_kinematics(loaded, data)
            poses.append((data.xpos.copy(), data.xmat.reshape(-1, 3, 3).copy()))
        positions, axes = (np.stack(column, axis=1) for column in zip(*poses, strict=True))
        motions = {}
        for i in range(loaded.nbody):
            body = loaded.body(i)
            turn = quaternions.to_matrix(body.iquat)
            weights = body.mass[0], body.ipos, turn * body.inertia @ turn.T
            motions[body.name] = Motion(positions[i], axes[i], *weights)
        return motions


class Godot:
    def __init__(self, command, folder, name):
        self.command, self.folder, self.name = command, folder, name
        settings = f'config_version=5\n[physics]\n3d/physics_engine="{name}"\n'
        (folder / "project.godot").write_text(settings)
        shutil.copy(HERE / "watch.gd", folder)

    def call(self, *arguments):
        command = [*self.command, "--headless", "--path", str(self.folder), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=self.folder)
        output = done.stdout + done.stderr
        assert done.returncode == 0 and "ERROR" not in output and "WARNING" not in output, output

    def run(self, model, seconds):
        losses = Losses()
        text = godot_format.scene_text(convert(model, godot_format.TARGET, losses), "Test", losses)
        (self.folder / "test.tscn").write_text(text, "utf-8")
        return self.play("test.tscn", seconds)

    def play(self, scene, seconds, take=""):
        """By node name, or by "Model/" and the name for what is seen. Sets `signals` too."""
        order = {"scene": f"res://{scene}", "ticks": round(seconds * RATE), "take": take}
        (self.folder / "order.json").write_text(json.dumps(order))
        self.call("--fixed-fps", str(RATE), "--script", "watch.gd")
        seen = json.loads((self.folder / "seen.json").read_bytes())
        self.signals, motions = seen["signals"], {}
        for name, rows in seen["poses"].items():
            columns = FROM_GODOT @ np.reshape(rows, (-1, 4, 3)).swapaxes(1, 2)
            motion = motions[name] = Motion(columns[..., 3], columns[..., :3] @ FROM_GODOT.T)
            if weights := seen["weights"].get(name):
                motion.mass, motion.center = weights[0], FROM_GODOT @ weights[1]
                inverse = motion.axes[-1].T @ FROM_GODOT @ np.reshape(weights[2], (3, 3))
                motion.inertia = np.linalg.pinv(inverse @ FROM_GODOT.T @ motion.axes[-1])
        return motions


@pytest.fixture(scope="session")
def make_godot(tmp_path_factory):
    """Gives a new, empty project."""
    if not (command := shlex.split(os.environ.get("KILN_GODOT", "godot"))) or not shutil.which(
        command[0]
    ):
        pytest.skip("Godot 4 is not on the path; KILN_GODOT names another command for it")
    return lambda physics="Jolt Physics": Godot(command, tmp_path_factory.mktemp("godot"), physics)


@pytest.fixture(scope="session")
def read_usd():
    """What usd-core finds in a file, which must pass all its validators."""

    def read(path):
        found = json.loads(subprocess.check_output([sys.executable, HERE / "read_usd.py", path]))
        assert "usdPhysicsValidators:PhysicsJointChecker" in found["validators"]
        assert found["errors"] == found["dangling"] == []
        assert all(each["isValid"] for each in found["physics"].values())
        return found

    return read


@pytest.fixture(scope="session")
def mujoco_engine():
    return MuJoCo()


@pytest.fixture(scope="session", params=["MuJoCo", "Jolt Physics", "GodotPhysics3D"])
def engine(request):
    if request.param == "MuJoCo":
        return MuJoCo()
    return request.getfixturevalue("make_godot")(request.param)
