"""Rows to downloads."""
