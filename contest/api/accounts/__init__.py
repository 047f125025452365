"""A user's own account and tokens."""
