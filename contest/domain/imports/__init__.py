"""Importing entries and round archives."""
