"""The way in: the checks that every call passes, and each caller's limits."""
