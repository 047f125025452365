"""Finals: seeded knockouts whose stages are rounds."""
