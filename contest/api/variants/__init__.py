"""Presets, rules and elimination."""
