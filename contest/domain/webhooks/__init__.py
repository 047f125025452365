"""Telling other services about a contest's rounds."""
