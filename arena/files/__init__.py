"""Readers of the files that people write: text, sheets, settings, results and tournaments.
Imports only `engine`, pydantic and the standard library."""
