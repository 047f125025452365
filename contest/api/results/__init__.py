"""The leaderboard and the elimination."""
