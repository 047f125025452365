"""Imports, exports, archives and API tokens."""
