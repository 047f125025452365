"""Disqualifying entries, and spotting ballot stuffing."""
