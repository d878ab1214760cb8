"""The way in: the ports, the checks that every call passes, and each caller's limits."""
