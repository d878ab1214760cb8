"""The rating log, and the leaderboards, histories and seasons that are folded from it."""
