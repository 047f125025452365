"""Ready-made contests: the demo and the Riddler rounds."""
