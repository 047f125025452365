"""Reusing what was built under a contest's public version."""
