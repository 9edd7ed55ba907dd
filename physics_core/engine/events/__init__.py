"""What happens to bodies, and what waits for it."""
