import bpy
from kiln.addon.properties.exports import _number


def test_a_scenes_export_settings_as_blender_4_stores_them_open_in_any(scene, tmp_path):
    scene.collection["kiln"] = {"filepath": "//game/a.tscn", "target": _number("godot"), "scope": 2}
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "old.blend")))
    bpy.ops.wm.open_mainfile(filepath=path)
    found = bpy.context.scene.collection.kiln
    assert (found.filepath, found.target, found.scope) == ("//game/a.tscn", "GODOT", "ASSETS")
