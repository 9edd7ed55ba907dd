"""A digest of all that a bake depends on, taken without evaluating anything.

It is the same on every frame, whichever take is shown, after saving and opening the file,
and whatever its data-blocks are called. But what Blender's own modifiers, constraints, curves and
nodes hold differs between its versions, so a digest also has a lasting part, which leaves them out.
"""

import hashlib
import marshal
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import bpy
import numpy as np

from ..properties.glue import STRENGTH
from ..properties.joints import WAYS_OF
from ..properties.objects import GROUPS_OF, role_of, take_on
from ..properties.ragdolls import BONE_SETTINGS, limbs_of
from ..properties.softs import UNBAKED
from ..properties.tools import tools_of, uses
from . import animation
from .cast import holds_physics, instanced_collection
from .limbs import named_holder
from .materials import made_of
from .meshes import gather, is_player
from .soft_shapes import group_weights

# Blocks by their session_uid: each one's digest, its lasting part, and the blocks it refers to.
Known = dict[int, tuple[int, int, list[bpy.types.ID]]]

_VERSION = "{}.{}".format(*bpy.app.version)

_INTERFACE_ONLY = re.compile(
    r"rna_type|name|(is_)?active|select(_control_point|_left_handle|_right_handle)?|hide|lock|tag"
    r"|show_(expanded|options|preview|texture|in_editmode|on_cage)|location(_absolute)?"
    r"|use_(custom_color|pin_to_last|fake_user|extra_user)|is_(override_data_editable|runtime_data)"
)
_NODE_LOOKS = ("width", "height", "label", "color", "internal_links")
_PLAIN_FORMAT = 2  # later versions of marshal also record which values are the same object
_PRIME = 2**61 - 1
_LINK_DEPTH = 3  # as from a joint to its body, that one's mesh, and its shape keys
_PLAIN_TYPES = frozenset({bool, int, float, str, tuple, type(None)})
_PLACEMENT = (*animation.DELTAS, "parent", "parent_type", "parent_bone", "instance_type")
_SIZELESS = ("JOINT", "FORCE")  # the size of their Empty changes nothing
_SCENE = (
    "gravity",
    "tolerance",
    "quality",
    "sleep",
    "use_ground",
    "ground_height",
    "ground_material",
)


def inputs_digest(scene: bpy.types.Scene, known: Known | None = None) -> str:
    """`known` saves work between calls, if the caller drops from it each block that changes."""
    known = {} if known is None else known
    own, lasting, pending = _Facts(scene).digest()
    digests, links = {scene.session_uid: own}, {scene.session_uid: _uids(pending)}
    has_physics = cache(holds_physics)
    for ob in scene.objects:
        if role_of(ob) != "NONE" or uses(ob, "camera") or has_physics(instanced_collection(ob)):
            pending.append(ob)
    count = len(pending)  # a deleted body lives on in the joint that points to it
    while pending:
        block = pending.pop()
        if (uid := block.session_uid) not in digests:
            if uid not in known or _changes_unseen(block):
                known[uid] = _Facts(block).digest()
            digests[uid], part, references = known[uid]
            lasting += part
            links[uid] = _uids(references)
            pending += references
    return f"{_VERSION}:{count + lasting:x}:{count + _linked_sum(digests, links):x}"


def is_from_another_blender(digest: str) -> bool:
    return not digest.startswith(f"{_VERSION}:")


def lasting_part(digest: str) -> list[str]:
    return digest.split(":")[1:2]


def _uids(blocks: list[bpy.types.ID]) -> list[int]:
    return [block.session_uid for block in blocks]


def _linked_sum(digests: dict[int, int], links: dict[int, list[int]]) -> int:
    """Which block refers to which is told by what they hold, since names must not count."""
    for _ in range(_LINK_DEPTH):
        earlier = digests.copy()
        for uid, others in links.items():
            for other in others:
                digests[uid] = (digests[uid] * earlier[other] + 1) % _PRIME
    return sum(digests.values())


def _changes_unseen(block: bpy.types.ID) -> bool:
    """Blender reports changes only to what it evaluates."""
    kind = block.id_type
    return kind == "MATERIAL" or (kind == "OBJECT" and not block.visible_get())


_fields: dict[type, list[tuple[str, str]]] = {}


def _fields_of(struct: Any) -> list[tuple[str, str]]:
    """The name and kind of each property that the user can set, or that holds such ones."""
    if (kind := type(struct)) not in _fields:
        _fields[kind] = [
            (prop.identifier, "ARRAY" if getattr(prop, "is_array", False) else prop.type)
            for prop in struct.bl_rna.properties
            if not _INTERFACE_ONLY.fullmatch(prop.identifier)
            and not (prop.type == "STRING" and prop.subtype.endswith("_PATH"))  # Save As edits it
            and not getattr(prop, "is_deprecated", False)
            and (not prop.is_readonly or prop.type == "COLLECTION")
        ]
    return _fields[kind]


_settings: dict[type, list[tuple[str, str, Any]]] = {}


def _settings_of(group: bpy.types.PropertyGroup) -> list[tuple[str, str, Any]]:
    """Its fields, each with its default."""
    if (known := type(group)) not in _settings:
        props = group.bl_rna.properties
        _settings[known] = [
            (name, kind, props[name].default_array[:])
            if kind == "ARRAY"
            else (name, kind, getattr(props[name], "default", None))
            for name, kind in _fields_of(group)
        ]
    return _settings[known]


class _Facts:
    """What one data-block holds. Animated values are left out, since their curves are in."""

    def __init__(self, block: bpy.types.ID) -> None:
        self.block = block
        self.values: list[Any] = [block.id_type]
        self.versioned: list[Any] = []  # values that another Blender lists otherwise
        self.references: list[bpy.types.ID] = []
        self.animated: dict[str, set[int]] = defaultdict(set)

    def digest(self) -> tuple[int, int, list[bpy.types.ID]]:
        self._add_animation()
        _DESCRIBERS.get(self.block.id_type, _Facts.add_struct)(self, self.block)
        digest = hashlib.blake2b(marshal.dumps(self.values, _PLAIN_FORMAT), digest_size=8)
        lasting = 0 if self.block.id_type == "NODETREE" else int.from_bytes(digest.digest())
        digest.update(marshal.dumps(self.versioned, _PLAIN_FORMAT))
        return int.from_bytes(digest.digest()), lasting, self.references

    def mark_versioned(self, start: int) -> None:
        self.versioned += self.values[start:]
        del self.values[start:]

    def add(self, value: Any, path: str = "") -> None:
        if type(value) in _PLAIN_TYPES:
            pass
        elif isinstance(value, bpy.types.ID):
            self.references.append(value)
            value = value.id_type
        elif isinstance(value, bpy.types.bpy_struct):
            return
        elif isinstance(value, set):
            value = sorted(value)
        else:
            value = np.array(value).tolist()
        if indices := self.animated.get(path):
            if not isinstance(value, tuple | list):
                return
            value = [part for i, part in enumerate(value) if i not in indices]
        self.values.append(value)

    def add_array(self, items: Any, name: str, dtype: type, *row: int) -> None:
        self.values.append(hashlib.blake2b(gather(items, name, dtype, *row).tobytes()).digest())

    def add_struct(self, struct: Any, depth: int = 2, skip: tuple[str, ...] = ()) -> None:
        prefix, start = self._prefix(struct), len(self.values)
        if isinstance(struct, bpy.types.PropertyGroup):
            return self.add_settings(struct, prefix, skip)
        for name, kind in _fields_of(struct):
            if name in skip:
                continue
            if kind == "COLLECTION":
                for item in getattr(struct, name) if depth else ():
                    if item and not isinstance(item, bpy.types.ID):
                        self.add_struct(item, depth - 1)
            else:
                self.add(getattr(struct, name), prefix + name)
        self.mark_versioned(start)

    def add_settings(self, group: Any, path: str, skip: tuple[str, ...] = ()) -> None:
        """For Kiln's own groups. It is told their path, which Blender would be slow to find.

        Defaults are left out, so that a take stays fresh in a Kiln that has more settings.
        """
        for name, kind, default in _settings_of(group):
            if name in skip:
                continue
            value = getattr(group, name)[:] if kind == "ARRAY" else getattr(group, name)
            if kind == "COLLECTION":
                for item in value:
                    self.values.append(name)
                    self.add_struct(item)
            elif value != default or (self.animated and path + name in self.animated):
                self.values.append(name)
                self.add(value, path + name)
        self.values.append(None)  # groups can have settings of the same name

    def _prefix(self, struct: Any) -> str:
        if not self.animated or struct == self.block:
            return ""
        try:
            return struct.path_from_id() + "."
        except ValueError:
            return ""

    def _add_animation(self) -> None:
        if not (data := getattr(self.block, "animation_data", None)):
            return
        curves = animation.own_curves(self.block)
        if self.block.id_type in ("SCENE", "MATERIAL"):
            curves = [curve for curve in curves if curve.data_path.startswith("kiln.")]
        covered = self.block.id_type == "OBJECT" and take_on(self.block)
        setup = self.block.kiln.setup if covered else None
        if setup:
            keyed = animation.curves_digest(animation.setting_curves(data.action, data.action_slot))
            if keyed != setup.settings_digest:
                self.values.append(keyed)
        if not curves:
            return
        self.values.append(animation.curves_digest(curves))
        for curve in curves:
            if not curve.driver:
                self.values.append(curve.mute)
            for modifier in curve.modifiers:
                self.add_struct(modifier)
            if driver := curve.driver:
                self.values += driver.type, driver.expression
                for variable in driver.variables:
                    self.add_struct(variable)
        for curve in curves:
            self.animated[curve.data_path].add(curve.array_index)
        solo = any(track.is_solo for track in data.nla_tracks)
        self.values.append([t.mute or (solo and not t.is_solo) for t in data.nla_tracks])
        for strip in animation.strips_of(data):
            self.add_struct(strip, 0, skip=("action", "strip_time", "influence"))
        if setup:
            self.values += setup.blend_type, setup.influence
        else:
            self.values += data.action_blend_type, data.action_influence


def _add_pose(facts: _Facts, owner: Any, prefix: str) -> None:
    """An object's or bone's own transform and constraints, from under any take that covers them."""
    mode = owner.rotation_mode
    rotation = animation.rotation_path(mode)
    location, turn, scale = owner.location[:], getattr(owner, rotation)[:], owner.scale[:]
    inverse = owner.matrix_parent_inverse if not prefix and owner.parent else None
    switched = set()
    if uid := take_on(owner):
        setup, entry = owner.kiln.setup, owner.kiln.takes.get(uid)
        switched = {switch.label for switch in setup.switches if switch.kind == "CONSTRAINT"}
        if entry and entry.body:
            pose = setup.pose[:]
            location, turn = pose[:3], pose[3 : 3 + len(turn)]
            scale = pose[7:] if entry.keys_scale else scale
            if entry.use_parent_inverse:
                inverse = np.reshape(setup.parent_inverse[:], (4, 4))
    for name, value in ("location", location), (rotation, turn), ("scale", scale):
        facts.add(value, prefix + name)
    facts.add(inverse)
    facts.values.append(mode)
    for constraint in owner.constraints:
        facts.add_struct(constraint, skip=("enabled", "mute"))
        paths = constraint.path_from_id("enabled"), constraint.path_from_id("mute")
        if not any(path in facts.animated for path in paths):
            facts.values.append(constraint.enabled or constraint.name in switched)


def _object(facts: _Facts, ob: bpy.types.Object) -> None:
    _add_pose(facts, ob, "")
    for name in _PLACEMENT:
        value = getattr(ob, name)
        facts.add(value[:] if name in animation.DELTAS else value, name)
    facts.add(instanced_collection(ob))
    facts.add(
        ob.empty_display_size if ob.type == "EMPTY" and role_of(ob) not in _SIZELESS else None
    )
    if ob.type not in ("CAMERA", "LIGHT", "EMPTY"):
        facts.add(ob.data)
    for index, slot in enumerate(ob.material_slots):
        if material := made_of(slot.material):
            facts.add(index)
            facts.add(material)
    for modifier in ob.modifiers:
        if is_player(modifier):
            continue
        facts.values.append(modifier.type)
        facts.add_struct(modifier, 1)
        if modifier.type == "NODES":
            start = len(facts.values)
            _node_inputs(facts, modifier)
            facts.mark_versioned(start)
    for bone in ob.pose.bones if ob.pose else ():
        _add_pose(facts, bone, bone.path_from_id() + ".")
    for tool in tools_of(ob):
        facts.add_struct(getattr(ob.kiln, tool))
    _add_glue(facts, ob)
    if (role := role_of(ob)) == "RAGDOLL":
        _add_ragdoll(facts, ob)
    elif role != "NONE":
        for group in GROUPS_OF.get(role, ()):
            if group == "soft":
                _add_soft(facts, ob)
            else:
                facts.add_settings(getattr(ob.kiln, group), f"kiln.{group}.")
        if role == "JOINT":
            _add_ways(facts, ob.kiln.joint, "kiln.joint.")
        for name in ("along", "across") if role == "FORCE" else ():
            facts.add_settings(getattr(ob.kiln.force, name), f"kiln.force.{name}.")


def _add_glue(facts: _Facts, ob: bpy.types.Object) -> None:
    """An Empty with no role can hold pieces too. Defaults are left out, as in `add_settings`."""
    if ob.is_property_set("kiln"):
        glue = ob.kiln.glue
        if (own := (glue.is_piece, glue.strength, glue.anchored)) != (False, STRENGTH, False):
            facts.values.append(own)


def _add_soft(facts: _Facts, ob: bpy.types.Object) -> None:
    facts.add_struct(ob.kiln.soft, skip=UNBAKED)
    for tie in ob.kiln.ties:
        facts.add_struct(tie)
        if ob.type == "MESH" and tie.part == "GROUP" and (group := ob.vertex_groups.get(tie.group)):
            facts.values.append(group_weights(ob.data, group.index).tobytes())
    if ob.type == "MESH":
        facts.add_array(ob.data.edges, "vertices", np.int32, 2)


def _hair(facts: _Facts, hair: bpy.types.Curves) -> None:
    facts.add_array(hair.position_data, "vector", np.float32, 3)
    facts.add_array(hair.curve_offset_data, "value", np.int32)
    facts.add(hair.surface)


def _add_ragdoll(facts: _Facts, armature: bpy.types.Object) -> None:
    facts.add_struct(armature.kiln.ragdoll, skip=("mass", "covered", "error"))
    for group in "body", "collider":
        facts.add_settings(getattr(armature.kiln, group), f"kiln.{group}.")
    facts.values.append(
        [(b.name, holder) for b in armature.pose.bones if (holder := named_holder(b))]
    )
    for bone in limbs_of(armature):
        path = f"{bone.path_from_id()}.kiln."
        facts.values.append(bone.name)
        for group in "body", "collider", "joint":
            facts.add_settings(getattr(bone.kiln, group), f"{path}{group}.")
        _add_ways(facts, bone.kiln.joint, f"{path}joint.")
        facts.add_struct(bone.kiln.limb)
        for name in BONE_SETTINGS:
            facts.add(getattr(bone, name), f"{bone.path_from_id()}.{name}")


def _add_ways(facts: _Facts, joint: Any, path: str) -> None:
    for way in WAYS_OF[joint.type]:
        facts.add_settings(getattr(joint, way.name), f"{path}{way.name}.")


def _node_inputs(facts: _Facts, modifier: bpy.types.Modifier) -> None:
    if not hasattr(modifier, "properties"):  # before Blender 5.2, they are custom properties
        for name, value in modifier.items():
            if not hasattr(value, "to_dict"):  # a group is no input
                plain = int(value) if isinstance(value, bool) else value  # as it is once loaded
                facts.add(plain, f'{modifier.path_from_id()}["{name}"]')
    elif inputs := getattr(modifier.properties, "inputs", None):
        for prop in inputs.bl_rna.properties:
            if prop.type == "POINTER" and prop.identifier != "rna_type":
                facts.add_struct(getattr(inputs, prop.identifier), 0)


def _scene(facts: _Facts, scene: bpy.types.Scene) -> None:
    for name in _SCENE:
        facts.add(getattr(scene.kiln, name), f"kiln.{name}")
    facts.add_settings(scene.kiln.clip, "kiln.clip.")
    units, render = scene.unit_settings, scene.render
    facts.values += scene.frame_start, scene.frame_end, render.fps, render.fps_base
    facts.values.append(units.system == "NONE" or units.scale_length)


def _mesh(facts: _Facts, mesh: bpy.types.Mesh) -> None:
    facts.add_array(mesh.vertices, "co", np.float32, 3)
    facts.add_array(mesh.loops, "vertex_index", np.int32)
    facts.add_array(mesh.polygons, "material_index", np.int32)
    facts.add(mesh.shape_keys)


def _shape_keys(facts: _Facts, keys: bpy.types.Key) -> None:
    for block in keys.key_blocks:
        facts.add_struct(block, 0)
        facts.add_array(block.data, "co", np.float32, 3)


def _nodes(facts: _Facts, tree: bpy.types.NodeTree) -> None:
    for node in tree.nodes:
        facts.add_struct(node, 1, skip=_NODE_LOOKS)
    for link in tree.links:
        ends = link.from_socket, link.to_socket
        facts.values += link.is_muted, [(end.node.name, end.identifier) for end in ends]


def _collection(facts: _Facts, collection: bpy.types.Collection) -> None:
    facts.add(collection.instance_offset)
    for ob in collection.all_objects:
        facts.add(ob)


def _armature(facts: _Facts, armature: bpy.types.Armature) -> None:
    facts.add(armature.pose_position)
    facts.add_array(armature.bones, "matrix_local", np.float32, 16)


_DESCRIBERS: dict[str, Callable[[_Facts, Any], None]] = {
    "OBJECT": _object,
    "SCENE": _scene,
    "MESH": _mesh,
    "CURVES": _hair,
    "KEY": _shape_keys,
    "NODETREE": _nodes,
    "COLLECTION": _collection,
    "ARMATURE": _armature,
    "MATERIAL": lambda facts, material: facts.add_settings(material.kiln, "kiln."),
    "IMAGE": lambda facts, image: None,
    "ACTION": lambda facts, action: None,
}
