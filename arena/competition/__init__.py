"""Who plays whom and who is best: ratings, the ladder's pairing and tournament formats. No I/O.

May import referee and engine.
"""
