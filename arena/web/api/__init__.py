"""The JSON API under /api/v1: its shapes, its routes and the page that describes them.
It may import the rest of `arena.web`."""
