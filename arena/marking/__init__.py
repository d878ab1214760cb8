"""From a class's hand-ins to marks and feedback. Start at `marking`.
May import `arena.lab` and all below it; only the command line and the runner import this."""
