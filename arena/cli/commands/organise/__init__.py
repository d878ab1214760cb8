"""Run an arena."""
