"""Kuhn poker, for Card Arena: an example of a game that gives its own points."""
