"""Copying a whole site into a file, and back. docs/deployment.md describes the file."""
