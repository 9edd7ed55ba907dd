"""From Blender to a Model. Nothing here changes a scene for longer than it takes to read it."""
