"""Stored matches, and what is counted or listed from them."""
