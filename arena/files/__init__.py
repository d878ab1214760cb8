"""Readers of the files that people bring: text, sheets, class lists, results, TOML and archives.
May import competition, referee and engine."""
