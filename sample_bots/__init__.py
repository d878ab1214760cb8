"""The sample bots, in short files. All play the card games, and `random` and `search` any game.

They import `arena.sdk` and nothing else of the project, exactly as an outsider's bot would.
"""
