"""My Game, for Card Arena."""
