"""The rules: editing them, explaining them, and elimination."""
