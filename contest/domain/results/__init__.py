"""Scoring, publishing and reading results."""
