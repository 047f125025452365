"""Bots and practice."""
