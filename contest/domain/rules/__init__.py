"""Explaining a round's rules."""
