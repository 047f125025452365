"""Submitting entries, and reading them back."""
