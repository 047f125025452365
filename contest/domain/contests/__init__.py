"""A contest's settings, its people and its season."""
