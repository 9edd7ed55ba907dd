import bpy
from kiln.addon import api
from kiln.addon.properties import migrations


def test_older_settings_are_migrated_once_when_opened_or_appended(studio, tmp_path, monkeypatch):
    old, new = str(tmp_path / "old.blend"), str(tmp_path / "new.blend")
    studio.box().kiln.body.mass = 3
    bpy.ops.wm.save_as_mainfile(filepath=old)

    def double_the_mass(block):
        if block.id_type == "OBJECT":
            block.kiln.body.mass *= 2

    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, double_the_mass])
    bpy.ops.wm.open_mainfile(filepath=old)
    studio.box("New").kiln.body.mass = 5
    bpy.ops.wm.save_as_mainfile(filepath=new)
    bpy.ops.wm.open_mainfile(filepath=new)
    bpy.ops.wm.append(directory=f"{old}/Object/", filename="Box")
    masses = {ob.name: ob.kiln.body.mass for ob in bpy.data.objects}
    assert masses == {"Box": 6, "Box.001": 6, "New": 5}

    monkeypatch.undo()
    assert "newer" in [finding.check for finding in api.check()]
