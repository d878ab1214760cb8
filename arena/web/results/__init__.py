"""Leaderboards, bots and finished matches. Only `routes` knows of HTTP; an export uses the rest.
It may import `arena.storage`, `arena.web.site` and `arena.web.replay`."""
