"""The page of a match or of one deal, the frames that it plays back, and their routes.
It may import the rest of `arena.web`, `arena.referee` and `engine`."""
