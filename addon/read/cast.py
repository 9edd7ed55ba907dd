"""Which of a scene's objects take part, and as what."""

from collections import defaultdict
from functools import cache

import bpy

from ..properties.joints import markers_of
from ..properties.objects import role_of
from ..properties.ragdolls import limbs_of
from ..properties.softs import is_chain, markers_of_soft
from ..properties.tools import TOOLS, markers_of_tools, tools_of
from .animation import own_curves


class Cast:
    """In order of name, so that moving objects between collections changes no result."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        self._scene = scene
        self.bodies: list[bpy.types.Object] = []
        self.joints: list[bpy.types.Object] = []
        self.forces: list[bpy.types.Object] = []
        self.triggers: list[bpy.types.Object] = []
        self.waters: list[bpy.types.Object] = []
        self.softs: list[bpy.types.Object] = []
        self.ragdolls: list[bpy.types.Object] = []
        self.deformed: list[bpy.types.Object] = []  # those that a take gives a mesh animation
        # By their body; those with no body among their parents are under None.
        self.parts: dict[bpy.types.Object | None, list] = defaultdict(list)
        self.tools: dict[str, list[bpy.types.Object]] = {tool: [] for tool in TOOLS}
        has_physics = cache(holds_physics)
        for ob in sorted(scene.objects, key=lambda ob: ob.name_full):
            role = role_of(ob)
            for tool in tools_of(ob):
                self.tools[tool].append(ob)
            if role == "PART":
                self.parts[body_of(ob)].append(ob)
            elif role == "JOINT":
                self.joints.append(ob)
            elif role == "FORCE":
                self.forces.append(ob)
            elif role == "TRIGGER":
                self.triggers.append(ob)
            elif role == "WATER":
                self.waters.append(ob)
                self.deformed.append(ob)
            elif role == "SOFT":
                self.softs.append(ob)
                self.deformed.append(ob)
            elif role == "RAGDOLL":
                self.ragdolls.append(ob)
            elif role == "BODY" or has_physics(instanced_collection(ob)):
                self.bodies.append(ob)

    @property
    def chained(self) -> list[bpy.types.Object]:
        """The armatures whose bones are ropes."""
        rigs = (ob.kiln.soft.armature for ob in self.softs if is_chain(ob))
        return [rig for rig in dict.fromkeys(rigs) if rig and rig.pose]

    @property
    def baked(self) -> list[bpy.types.Object]:
        """Those that a take keys."""
        dynamic = [ob for ob in self.bodies if can_be(ob, "DYNAMIC")]
        return dynamic + self.waters + self.ragdolls + self.chained + self.tools["camera"]

    @property
    def objects(self) -> list[bpy.types.Object]:
        parts = [ob for parts in self.parts.values() for ob in parts]
        marked = {ob for joint in self.joints for ob in markers_of(joint.kiln.joint).values()}
        marked |= {bone.kiln.limb.pin_target for ob in self.ragdolls for bone in limbs_of(ob)}
        marked |= {m for users in self.tools.values() for ob in users for m in markers_of_tools(ob)}
        marked |= {marker for ob in self.softs for marker in markers_of_soft(ob)}
        markers = [ob for ob in self._scene.objects if ob in marked] if marked else []
        return (
            self.bodies
            + self.joints
            + self.forces
            + self.triggers
            + self.waters
            + self.softs
            + self.ragdolls
            + parts
            + markers
        )


def body_id(owner: bpy.types.Object | bpy.types.PoseBone) -> str:
    if isinstance(owner, bpy.types.PoseBone):
        return f"{owner.id_data.name_full}/{owner.name}"
    return owner.name_full


def owners_by_id(scene: bpy.types.Scene) -> dict:
    """Every object and pose bone, by the id that it has as a body."""
    bones = [bone for ob in scene.objects if ob.pose for bone in ob.pose.bones]
    return {body_id(owner): owner for owner in (*bones, *scene.objects)}


def body_of(part: bpy.types.Object) -> bpy.types.Object | None:
    body = part.parent
    while body and role_of(body) != "BODY":
        body = body.parent
    return body


def instanced_collection(ob: bpy.types.Object) -> bpy.types.Collection | None:
    return ob.instance_collection if ob.instance_type == "COLLECTION" else None


def may_instance(ob: bpy.types.Object) -> bool:
    makers = ("NODES", "PARTICLE_SYSTEM")
    return ob.instance_type != "NONE" or any(m.type in makers for m in ob.modifiers)


def holds_physics(collection: bpy.types.Collection | None) -> bool:
    """An instance of an asset that has bodies collides with no set-up of its own."""
    return collection is not None and any(
        role_of(ob) == "BODY" or holds_physics(instanced_collection(ob))
        for ob in collection.all_objects
    )


def can_be(ob: bpy.types.Object, kind: str) -> bool:
    """Whether the body may have this type on some frame."""
    if role_of(ob) != "BODY":
        return kind == "FIXED"
    settings = ob.kiln.body
    if (now := settings.type) == kind or not ob.animation_data:
        return now == kind
    curves = [curve for curve in own_curves(ob) if curve.data_path == "kiln.body.type"]
    number = settings.bl_rna.properties["type"].enum_items[kind].value
    return any(
        curve.driver or any(round(key.co.y) == number for key in curve.keyframe_points)
        for curve in curves
    )
