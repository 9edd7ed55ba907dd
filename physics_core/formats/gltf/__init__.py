"""glTF: its files, and the physics in them."""
