"""What people are shown: standings over stages, brackets, crosstables, previews and odds.
It may import all the rest of `formats`, and nothing there imports it."""
