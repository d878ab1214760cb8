"""How each built-in game's table looks, listed in the `card_arena.drawings` entry points.
It may import only `arena.web.table` and `engine`."""
