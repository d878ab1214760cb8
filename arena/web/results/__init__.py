"""Leaderboards, bots and finished matches. Only `routes` knows of HTTP.
It may import the rest of `arena.web`, apart from `api` and `live`."""
