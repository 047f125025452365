"""The servers that the commands run."""
