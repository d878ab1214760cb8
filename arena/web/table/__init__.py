"""Frames: all that the table in the browser (static/table.js) draws at one moment.
It may import only `arena.referee` and `engine`."""
