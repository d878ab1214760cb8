"""Leaderboards, bots and finished matches. Only `routes` and `finding` know of HTTP.
It may import the rest of `arena.web`, apart from `api` and `live`."""
