"""Owners, bots and versions: their tokens, their presence and their rests."""
