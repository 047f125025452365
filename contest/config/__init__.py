"""Reading the environment, the data directory, logs and system checks."""
