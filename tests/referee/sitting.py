"""A match with the time in the test's hands. Nothing here sleeps."""

from collections import defaultdict

from arena.referee.entrant_state import Contestant
from arena.referee.match import Match
from arena.referee.messages import Failure, Move, Ready, Turn
from arena.referee.terms import Terms
from engine import find_game

SECRET = "5" * 64


class Sitting:
    def __init__(self, players=2, deals=2, game="handmaiden", contestants=None, options=None):
        contestants = contestants or [Contestant(f"bot{n}") for n in range(players)]
        terms = Terms(find_game(game).setup(len(contestants), options), deals, 1, 10)
        self.match = Match("m", terms, contestants, SECRET, rated=True)
        self.now = 100.0
        self.heard = defaultdict(list)
        self.asked = self.turn = None
        self._deliver(self.match.open(self.now))

    def ready(self):
        for entrant in range(len(self.match.states)):
            self.say(entrant, Ready("m", str(entrant) * 64))
        return self

    def say(self, entrant, message):
        return self._deliver(self.match.hear(entrant, message, self.now))

    def wait(self, seconds):
        self.now += seconds
        return self._deliver(self.match.check(self.now))

    def move(self, move=None):
        move = self.turn.legal[0] if move is None else move
        return self.say(self.asked, Move("m", self.turn.turn_id, move))

    def fail(self, detail=""):
        return self.say(self.asked, Failure("m", self.turn.turn_id, detail))

    def drop(self, entrant, for_good=False):
        return self._deliver(self.match.disconnected(entrant, self.now, for_good))

    def come_back(self, entrant):
        return self._deliver(self.match.reconnected(entrant, self.now))

    def until_asked(self, entrant):
        while self.asked != entrant:
            self.move()
        return self

    def finish(self, **habits):
        """Play to the end. `bot1=sitting.fail` has entrant 1 do that at each of its turns."""
        while not self.match.result:
            if self.match.deadline <= self.now:
                self.wait(0)
            else:
                habits.get(f"bot{self.asked}", self.move)()
        return self.match.result

    def incidents(self):
        over = [incident for deal in self.match.deals for incident in deal.incidents]
        return over + ([] if self.match.result else self.match.deal.incidents)

    def _deliver(self, post):
        for entrant, message in post:
            self.heard[entrant].append(message)
            if isinstance(message, Turn):
                self.asked, self.turn = entrant, message
        return post
