"""Other programs' files as editable objects."""
