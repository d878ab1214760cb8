"""Readers of the files that people write: text, sheets, settings, results and tournaments.
Imports only `engine`, `arena.competition.formats` and pydantic."""
