import bpy
import pytest


@pytest.mark.parametrize("role_in_library", [None, "PART"])
def test_an_override_keeps_settings_that_its_library_lacks(studio, tmp_path, role_in_library):
    def owners():
        objects = bpy.context.scene.objects
        return objects["Box"], objects["Rig"].pose.bones[0]

    asset = bpy.data.collections.new("Asset")
    for ob in studio.box(type=None), studio.chain(1):
        asset.objects.link(ob)
    for owner in owners() if role_in_library else ():
        owner.kiln.role = role_in_library
    bpy.data.libraries.write(path := str(tmp_path / "library.blend"), {asset})

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.collections = ["Asset"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.collection.children.link(linked := loaded.collections[0])
    linked.override_hierarchy_create(scene, layer, do_fully_editable=True)
    if linked in scene.collection.children.values():
        scene.collection.children.unlink(linked)
    layer.update()
    for own in (owner.kiln for owner in owners()):
        own.role, own.setup.pose, own.joint.turn.friction = "BODY", range(10), 2

    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        for own in (owner.kiln for owner in owners()):
            assert (own.role, own.setup.pose[3], own.joint.turn.friction) == ("BODY", 3, 2)
