"""A match as data to keep or hand over: JSON, its check, CSV sheets and packed deals.
May import files, v1, referee and engine.
"""
