"""A match as data to keep or hand over: JSON, its check, CSV sheets and packed deals.
May import files, competition, referee and engine.
"""
