"""Plays tournaments in a running arena. Start at `director`, which takes the organiser's orders;
a `contest` keeps one tournament going. The formats themselves are in `arena.competition`."""
