"""The side puzzles."""
