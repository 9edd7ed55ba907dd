# Runs the scene that order.json names, and writes what it saw to seen.json.
extends SceneTree

var order: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://order.json"))
var seen := {"poses": {}, "weights": {}, "signals": []}
var scene: Node3D
var ticks := 0


func _initialize() -> void:
	var packed: PackedScene = load(order.scene)
	if not packed:
		quit(1)
		return
	scene = packed.instantiate()
	root.add_child(scene)
	await scene.ready
	for area in scene.find_children("*", "Area3D"):
		area.body_entered.connect(func(body): seen.signals.append([area.name, body.name]))
	scene.take_event.connect(func(event): seen.signals.append([ticks / 60.0, event]))
	for skeleton in scene.find_children("*", "Skeleton3D"):
		skeleton.skeleton_updated.connect(note_bones.bind(skeleton))
	if order.take:
		scene.play_take(order.take)


func _physics_process(_delta: float) -> bool:
	for body in scene.find_children("*", "PhysicsBody3D"):
		note(body.name, body.global_transform)
		if ticks == order.ticks and not body is StaticBody3D and not order.take:
			var state := PhysicsServer3D.body_get_direct_state(body.get_rid())
			var mass = 1 / state.inverse_mass if state.inverse_mass else 0
			var inverse := columns(Transform3D(state.inverse_inertia_tensor)).slice(0, 9)
			seen.weights[body.name] = [mass, numbers(state.center_of_mass_local), inverse]
	for mesh in scene.find_children("*", "MeshInstance3D"):
		note("Model/" + mesh.name, mesh.global_transform)
	ticks += 1
	if ticks > order.ticks:
		FileAccess.open("res://seen.json", FileAccess.WRITE).store_string(JSON.stringify(seen))
	return ticks > order.ticks


# Only now do the bones show what the simulation did to them.
func note_bones(skeleton: Skeleton3D) -> void:
	for bone in skeleton.get_bone_count():
		var pose := skeleton.global_transform * skeleton.get_bone_global_pose(bone)
		note("Model/" + skeleton.get_bone_name(bone), pose)


func note(name: String, pose: Transform3D) -> void:
	seen.poses.get_or_add(name, []).append(columns(pose))


func columns(pose: Transform3D) -> Array:
	return numbers(pose.basis.x) + numbers(pose.basis.y) + numbers(pose.basis.z) + numbers(pose.origin)


func numbers(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]
