"""What readers learn from results."""
