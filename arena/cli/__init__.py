"""The `arena` command: one module for each group of commands, which only parse and print.

May import anything, but only inside the command that needs it, so that `--help` stays quick.
"""
