"""The `blotto` command line: one module per command."""
