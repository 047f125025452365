"""Setting up and running a round."""
