"""Splitting a large scoring between workers."""
