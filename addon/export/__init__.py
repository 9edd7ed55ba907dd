"""A scene as files for other programs. Each target has a module here, with `write(job)`."""
