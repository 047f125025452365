"""The Blotto Arena site. Its public surface is its commands, routes and settings."""
