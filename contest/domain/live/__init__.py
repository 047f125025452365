"""A class that plays rounds together, in front of a projector."""
