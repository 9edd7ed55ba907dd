import bpy
import pytest
from kiln.addon import api
from kiln.physics_core.formats import kiln_json


def ids(path):
    model = kiln_json.load(path)
    return [item.id for item in model.bodies + model.joints]


@pytest.fixture
def yard(studio):
    post, gate = studio.box("Post", at=(5, 0, 1), type="FIXED"), studio.box("Gate", at=(6, 0, 1))
    api.add_joint([post, gate]).name = "Hinge"
    studio.box("../Crate", at=(0, 3, 1))
    api.add_ground()
    bpy.context.view_layer.update()
    return bpy.data.objects


def test_the_scene(yard, tmp_path):
    result = api.export(tmp_path / "a.kiln.json")
    assert result == api.Export((tmp_path / "a.kiln.json",), ())
    assert kiln_json.fingerprint(kiln_json.load(*result.files)) == kiln_json.fingerprint(
        api.read_model()
    )


def test_a_selection_takes_the_joints_between_its_bodies(yard, tmp_path):
    both = api.export(tmp_path / "a.kiln.json", objects=[yard["Post"], yard["Gate"]])
    assert ids(*both.files) == ["Gate", "Post", "Hinge"]
    one = api.export(tmp_path / "b.kiln.json", objects=[yard["Gate"]])
    assert (ids(*one.files), one.losses[0].subjects) == (["Gate"], ("Hinge",))


def test_each_asset_is_at_its_own_origin_and_the_scene_stays(yard, tmp_path):
    before = kiln_json.fingerprint(api.read_model())
    result = api.export(tmp_path, "kiln", each=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "Post.kiln.json",
        "_._Crate.kiln.json",
    ]
    model = kiln_json.load(tmp_path / "Post.kiln.json")
    assert [body.position for body in model.bodies] == [(1, 0, 0), (0, 0, 0)]
    assert [loss.subjects for loss in result.losses] == [("Ground",)]
    assert yard["Gate"].matrix_world.translation[:] == (6, 0, 1)
    assert kiln_json.fingerprint(api.read_model()) == before


def test_a_failure_in_the_second_file_writes_neither(yard, tmp_path):
    (old := tmp_path / "Post.kiln.json").write_text("old")
    (tmp_path / "_._Crate.kiln.json").mkdir()
    with pytest.raises(api.KilnError, match="Crate.*folder"):
        api.export(tmp_path, "kiln", each=True)
    assert old.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_a_shown_take_stays_shown_and_fresh(yard, studio, tmp_path):
    take = studio.fly()
    place = studio.place(yard["Gate"], 13)
    result = api.export(tmp_path, "kiln", each=True)
    assert "Left out a take" in [loss.what for loss in result.losses]
    assert api.shown_take() == take and not api.is_stale(take)
    assert studio.scene.frame_current == 13
    assert yard["Gate"].matrix_world.translation[:] == pytest.approx(place)
