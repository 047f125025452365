"""The living fight the dead in single duels, and the living who fall may rise against them."""
