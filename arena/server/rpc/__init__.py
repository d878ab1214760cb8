"""The way in: the ports, the one door for every call, and each caller's limits."""
