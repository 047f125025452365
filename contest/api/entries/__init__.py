"""Submitting and revising entries."""
