"""What Godot needs to play a skeleton or a vertex animation texture as it was baked."""

import json
from typing import Any

from .vertex_texture import GRID

SHADER = f"""\
// Plays a vertex animation texture from Kiln. kiln_vat.gd sets the uniforms.
shader_type spatial;
render_mode diffuse_burley;

uniform highp sampler2D motion : filter_nearest, repeat_disable;
uniform int pieces;
uniform int frames;
uniform float frame;

uniform vec4 albedo : source_color = vec4(1.0);
uniform sampler2D albedo_texture : source_color, hint_default_white;
uniform float roughness = 1.0;
uniform float metallic = 0.0;

// Row 0 holds the pivots, and row 1 the first frame. Part 0 is a place, and part 1 a rotation.
vec4 fetch(int row, int piece, int part) {{
	int index = 2 * (row * pieces + piece) + part;
	int width = textureSize(motion, 0).x;
	return texelFetch(motion, ivec2(index % width, index / width), 0);
}}

vec3 turned(vec4 q, vec3 v) {{
	return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}}

void vertex() {{
	ivec2 cell = ivec2(UV2 * {GRID}.0);
	int piece = cell.y * {GRID} + cell.x;
	float now = clamp(frame, 0.0, float(frames - 1));
	int before = int(now) + 1;
	int after = min(before + 1, frames);
	vec4 place = fetch(before, piece, 0);
	vec4 next = fetch(after, piece, 0);
	// A piece that appears or vanishes does so at once.
	float share = place.w * next.w == 0.0 ? 0.0 : fract(now);
	place = mix(place, next, share);
	vec4 turn = normalize(mix(fetch(before, piece, 1), fetch(after, piece, 1), share));
	VERTEX = place.xyz + place.w * turned(turn, VERTEX - fetch(0, piece, 0).xyz);
	NORMAL = turned(turn, NORMAL);
	TANGENT = turned(turn, TANGENT);
	BINORMAL = turned(turn, BINORMAL);
}}

void fragment() {{
	ALBEDO = albedo.rgb * texture(albedo_texture, UV).rgb * COLOR.rgb;
	ROUGHNESS = roughness;
	METALLIC = metallic;
}}
"""

SCRIPT = """\
@tool
extends Node3D
## Plays a vertex animation texture from Kiln on the meshes below it.

const SHADER := preload("kiln_vat.gdshader")

@export var playing := true
## In seconds. Set it to scrub, or to start again.
@export var time := 0.0:
	set(value):
		time = value
		_show_time()
@export var loops := false
@export_group("Clip")
@export var motion: Texture2D
@export var pieces := 1
@export var frames := 1
@export var frame_rate := 24.0
@export var bounds: AABB

var _materials: Array[ShaderMaterial] = []


func _ready() -> void:
	for node: MeshInstance3D in find_children("*", "MeshInstance3D"):
		node.custom_aabb = bounds
		for surface in node.mesh.get_surface_count():
			var own := node.mesh.surface_get_material(surface)
			node.set_surface_override_material(surface, _like(own))
	_show_time()


func _process(delta: float) -> void:
	if playing and not Engine.is_editor_hint():
		time += delta


func _like(own: Material) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = SHADER
	for parameter in ["motion", "pieces", "frames"]:
		material.set_shader_parameter(parameter, get(parameter))
	if own is BaseMaterial3D:
		material.set_shader_parameter("albedo", own.albedo_color)
		for parameter in ["albedo_texture", "roughness", "metallic"]:
			material.set_shader_parameter(parameter, own.get(parameter))
	_materials.append(material)
	return material


func _show_time() -> void:
	var frame := time * frame_rate
	if loops and frames > 1:
		frame = fposmod(frame, frames - 1)
	for material in _materials:
		material.set_shader_parameter("frame", frame)
"""

_TEXTURE_SETTINGS = """\
[remap]

importer="texture"
type="CompressedTexture2D"

[params]

compress/mode=3
mipmaps/generate=false
process/fix_alpha_border=false
detect_3d/compress_to=0
"""


def model_settings(frame_rate: float) -> bytes:
    """A .glb.import. By default Godot resamples a clip at 30 Hz, thins it, and rounds vertices."""
    return f"""\
[remap]

importer="scene"
importer_version=1
type="PackedScene"

[params]

nodes/use_name_suffixes=false
nodes/use_node_type_suffixes=false
meshes/generate_lods=false
meshes/create_shadow_meshes=false
meshes/force_disable_compression=true
animation/fps={frame_rate!r}
_subresources={{"nodes": {{"PATH:AnimationPlayer": {{"optimizer/enabled": false}}}}}}
""".encode("ascii")


def texture_player(stem: str, facts: dict[str, Any]) -> dict[str, bytes]:
    """The files beside STEM.glb and STEM.exr that make STEM.tscn play. `facts` describe those."""
    model, texture = (json.dumps(stem + end, ensure_ascii=False) for end in (".glb", ".exr"))
    low, high = facts["bounds"]
    bounds = *low, *(b - a for a, b in zip(low, high, strict=True))
    scene = f"""\
[gd_scene format=3]

[ext_resource type="PackedScene" path={model} id="1"]
[ext_resource type="Script" path="kiln_vat.gd" id="2"]
[ext_resource type="Texture2D" path={texture} id="3"]

[node name="Clip" instance=ExtResource("1")]
script = ExtResource("2")
loops = {json.dumps(facts["loops"])}
motion = ExtResource("3")
pieces = {facts["pieces"]}
frames = {facts["frames"]}
frame_rate = {facts["frame_rate"]!r}
bounds = AABB{bounds}
"""
    texts = {
        f"{stem}.tscn": scene,
        f"{stem}.exr.import": _TEXTURE_SETTINGS,
        "kiln_vat.gdshader": SHADER,
        "kiln_vat.gd": SCRIPT,
    }
    return {name: text.encode("utf-8") for name, text in texts.items()}
