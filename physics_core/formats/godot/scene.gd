## Written by Kiln. Sets what a scene file cannot, and plays baked takes with their events.
extends Node3D

## Has "time" and "kind", and those of the bodies, surfaces, place, normal and impulse that apply.
signal take_event(event: Dictionary)

## Whether the bones that were dynamic at the start go limp as soon as the scene is ready.
@export var start_ragdolls := true
## The number of each of Kiln's collision layers.
@export var layers := {}
@export_storage var bones := {}
@export_storage var joint_frames := {}
@export_storage var ignored_pairs := []
@export_storage var events := {}


func _ready() -> void:
	for pair in ignored_pairs:
		if has_node(pair[0]) and has_node(pair[1]):
			get_node(pair[0]).add_collision_exception_with(get_node(pair[1]))
	for path in joint_frames:
		if has_node(path):
			_seat(get_node(path), joint_frames[path][0], joint_frames[path][1])
	var limp := {}
	for path in bones:
		if has_node(path):
			var bone: PhysicalBone3D = get_node(path)
			_balance(bone.get_rid(), bones[path])
			if start_ragdolls and bones[path].simulated:
				limp.get_or_add(bone.get_parent(), []).append(bone.bone_name)
	for simulator in limp:
		simulator.physical_bones_start_simulation(Array(limp[simulator], TYPE_STRING_NAME, "", null))
	_detach_looks(true)


## Takes the moving bodies out of the simulation, and plays a take in their place.
func play_take(take: String) -> void:
	for body in find_children("*", "RigidBody3D", false):
		body.process_mode = PROCESS_MODE_DISABLED
	for simulator in find_children("*", "PhysicalBoneSimulator3D"):
		simulator.physical_bones_stop_simulation()
	_detach_looks(false)
	var player: AnimationPlayer = get_node("Model/AnimationPlayer")
	var animation := player.get_animation(take)
	if animation and animation.find_track("..", Animation.TYPE_METHOD) < 0:
		_add_events(animation, events.get(take, []))
	player.play(take)


func _add_events(animation: Animation, list: Array) -> void:
	var moments := {}  # a track has one key for each time
	for event in list:
		moments.get_or_add(snappedf(event.time, 0.001), []).append(event)
	var track := animation.add_track(Animation.TYPE_METHOD)
	animation.track_set_path(track, "..")
	for time in moments:
		var key := {"method": "_announce", "args": [moments[time]]}
		animation.track_insert_key(track, minf(time, animation.length), key)


func _announce(list: Array) -> void:
	for event in list:
		take_event.emit(event)


# A joint counts from where its bodies are when it is tied, so B is put at zero for that moment.
func _seat(joint: Joint3D, frame_a: Transform3D, frame_b: Transform3D) -> void:
	var path := joint.node_b
	var a: Node3D = joint.get_node_or_null(joint.node_a)
	var b: Node3D = joint.get_node_or_null(path)
	if a and b:
		var start := b.transform
		joint.node_b = NodePath()
		joint.global_transform = a.global_transform * frame_a
		b.global_transform = joint.global_transform * frame_b.affine_inverse()
		joint.node_b = path
		b.transform = start


func _balance(body: RID, values: Dictionary) -> void:
	var center := PhysicsServer3D.BODY_PARAM_CENTER_OF_MASS
	PhysicsServer3D.body_set_param(body, center, values.center_of_mass)
	if values.has("inertia"):
		PhysicsServer3D.body_set_param(body, PhysicsServer3D.BODY_PARAM_INERTIA, values.inertia)


# What a body leads must not also move with a parent that another body leads.
func _detach_looks(detached: bool) -> void:
	for body in find_children("*", "RigidBody3D", false):
		var lead: RemoteTransform3D = body.get_node_or_null("Lead")
		if lead and lead.has_node(lead.remote_path):
			lead.get_node(lead.remote_path).top_level = detached
