"""The round archive."""
