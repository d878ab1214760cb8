"""Builds and plays an arena's uploaded bots, in the sandbox. Start at `running`.
May import `arena.marking` and all below it; only the command line imports this."""
