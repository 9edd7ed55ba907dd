"""From Kiln to Blender: takes, and Models as editable objects."""


def register() -> None:
    pass


def unregister() -> None:
    pass
