"""The sample bots, one short file each. They play every built-in game.

They import `arena.sdk` and nothing else of the project, exactly as an outsider's bot would.
"""
