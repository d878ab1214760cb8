"""Duels between two bots, and the test that ends one."""
