"""Admission, moderation, seasons and accounts."""
