"""Matches under way: watching them, and playing one. A browser gets only what its viewer may see.
It may import the rest of `arena.web`, apart from `api`."""
