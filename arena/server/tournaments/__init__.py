"""Runs tournaments: `commands` takes orders, and a `runner` keeps each tournament going."""
