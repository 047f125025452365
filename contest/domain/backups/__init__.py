"""Copying a whole site into a file, and back. docs/operators/deployment.md describes the file."""
