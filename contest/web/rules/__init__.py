"""Checking and explaining rules."""
