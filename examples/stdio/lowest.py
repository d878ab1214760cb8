"""Plays its lowest card. Run it with: arena play "stdio:python3 lowest.py" low --game GAME"""

import json
import sys

for line in sys.stdin:
    turn = json.loads(line)
    cards = [move for move in turn["legal"] if move in turn["hand"]]
    lowest = min(cards, key=lambda card: "23456789TJQKA".index(card[0]), default=None)
    print(lowest or turn["legal"][0], flush=True)
