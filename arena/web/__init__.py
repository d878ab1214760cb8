"""The web site. `site` renders pages and knows nothing of HTTP; `http` and the routes serve them.
It reads through `arena.queries`, and calls the referee through `arena.client`."""
