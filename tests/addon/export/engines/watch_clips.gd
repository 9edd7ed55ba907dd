extends SceneTree
## Saves where wall.glb's bones are on each frame. With a screen, it also draws some frames of
## that skeleton and of the vertex animation texture.

const RATE := 24.0


func _initialize() -> void:
	var skeleton_scene: Node3D = load("res://wall.glb").instantiate()
	var texture_scene: Node3D = load("res://wall ü.tscn").instantiate()
	var camera := Camera3D.new()
	var sun := DirectionalLight3D.new()
	for node in [skeleton_scene, texture_scene, camera, sun]:
		root.add_child(node)
	texture_scene.playing = false
	await process_frame
	camera.look_at_from_position(Vector3(-3, 3, -6), Vector3(0, 1, 0))
	sun.look_at_from_position(Vector3(-1, 3, -2), Vector3.ZERO)
	var player: AnimationPlayer = skeleton_scene.find_children("*", "AnimationPlayer")[0]
	var skeleton: Skeleton3D = skeleton_scene.find_children("*", "Skeleton3D")[0]
	player.play(player.get_animation_list()[0])
	player.pause()

	var moves := {}
	for frame in roundi(player.current_animation_length * RATE) + 1:
		player.seek(frame / RATE, true)
		for bone in skeleton.get_bone_count():
			var pose := skeleton.global_transform * skeleton.get_bone_global_pose(bone)
			var move := pose * skeleton.get_bone_global_rest(bone).affine_inverse()
			var columns := [move.basis.x, move.basis.y, move.basis.z, move.origin]
			var rows: Array = moves.get_or_add(skeleton.get_bone_name(bone), [])
			rows.append(columns.map(func(v): return [v.x, v.y, v.z]))
	var file := FileAccess.open("res://moves.json", FileAccess.WRITE)
	file.store_string(JSON.stringify(moves, "", false, true))
	file.close()

	for frame in [0, 40, 110] if DisplayServer.get_name() != "headless" else []:
		player.seek(frame / RATE, true)
		texture_scene.time = frame / RATE
		for way in ["skeleton", "texture"]:
			skeleton_scene.visible = way == "skeleton"
			texture_scene.visible = way == "texture"
			await process_frame
			await RenderingServer.frame_post_draw
			root.get_texture().get_image().save_png("res://%s %d.png" % [way, frame])
	quit()
