"""The `blotto` command line."""
