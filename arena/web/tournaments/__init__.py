"""Tournaments as spectators and entrants see them: the list, standings, tables and bracket.
They are read from the arena's file, through `queries`, which decides who may see which."""
