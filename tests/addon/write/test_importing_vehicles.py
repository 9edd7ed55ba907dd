from dataclasses import replace

import bpy
import numpy as np
import pytest
from kiln.addon import api
from pytest import approx

TUNING = {"frequency": 2.0, "damping_ratio": 0.3, "ride_height": 0.05, "acceleration": 4.0}


@pytest.fixture
def model(root, addon):
    """Of the sample's car, tuned. It leaves an empty file open."""
    bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / "car.blend"))
    settings = bpy.data.objects["Car"].kiln.vehicle
    for name, value in TUNING.items():
        setattr(settings, name, value)
    settings.wheels[0].drives = False
    model = api.read_model()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return model


def test_a_driver_comes_back_as_its_vehicle(model):
    assert not [warning for warning in api.import_model(model) if "driver" in warning]
    settings = bpy.data.objects["Car"].kiln.vehicle
    assert {name: getattr(settings, name) for name in TUNING} == approx(TUNING)
    assert [wheel.drives for wheel in settings.wheels] == [False, True, True, True]
    again = api.read_model()
    assert [joint.id for joint in again.joints] == [joint.id for joint in model.joints]
    assert np.allclose(again.forces[0].path, model.forces[0].path, atol=1e-5)


def test_joints_that_no_vehicle_would_make_stay_joints(model):
    joints = replace(model.joints[0], break_force=1e5), *model.joints[1:]
    assert any("driver" in warning for warning in api.import_model(replace(model, joints=joints)))
    assert {joint.break_force for joint in api.read_model().joints} == {1e5, None}
