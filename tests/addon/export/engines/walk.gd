# Walks a capsule along each line of order.json, and writes where it ended up to seen.json.
extends SceneTree

var order: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://order.json"))
var walkers: Array[CharacterBody3D] = []
var ticks := 0


func _initialize() -> void:
	root.add_child(load(order.scene).instantiate())
	for walk in order.walks:
		var walker := CharacterBody3D.new()
		var collider := CollisionShape3D.new()
		collider.shape = CapsuleShape3D.new()
		collider.shape.height = walk.height
		collider.shape.radius = walk.height / 6
		collider.position.y = walk.height / 2
		walker.add_child(collider)
		walker.collision_layer = 0  # so that they pass through each other
		walker.position = Vector3(walk.x, 0.2, -walk.y)
		root.add_child(walker)
		walkers.append(walker)


func _physics_process(delta: float) -> bool:
	for walker in walkers:
		walker.velocity = Vector3(0, walker.velocity.y - 9.81 * delta, -order.speed)
		walker.move_and_slide()
	ticks += 1
	if ticks < order.ticks:
		return false
	var ends := walkers.map(func(w): return [w.position.x, -w.position.z, w.position.y])
	FileAccess.open("res://seen.json", FileAccess.WRITE).store_string(JSON.stringify(ends))
	return true
