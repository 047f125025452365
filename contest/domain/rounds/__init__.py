"""A round's settings, schedule and state."""
