"""The `arena` command. Its commands only parse and print. May import anything.

A command loads its whole module, so commands share a module only if they need the same things.
"""
