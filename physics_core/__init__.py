"""Everything in Kiln that needs no Blender."""
