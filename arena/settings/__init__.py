"""What an organiser can set, in `arena.toml` and in a tournament file, and the terms that follow.
May import files, protocol, competition, referee and engine.
"""
