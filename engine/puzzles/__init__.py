"""Two side puzzles from FiveThirtyEight's Riddler: the spy and the Night King."""
