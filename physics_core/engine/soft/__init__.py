"""One particle solver for all soft things. Only a World that has some imports it."""
