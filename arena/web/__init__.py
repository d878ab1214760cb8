"""The web site. `site` renders pages and knows nothing of HTTP; `app` and the routes serve them.
It may import everything but `arena.cli` and `arena.lab`."""
