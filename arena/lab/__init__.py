"""The bot author's workshop: local play, checks, duels and the training environment.

May import server, sdk, sample_bots and all below them; never the command line, and of the site only
the replay for a notebook.
"""

from arena.lab.duels import Duel, Verdict, duel
from arena.lab.notebook.display import show_matches_inline
from arena.lab.notebook.entering import LadderBot, enter
from arena.lab.playing import here, play, terms
from arena.lab.rerunning import Difference, Rerun, rerun
from arena.lab.review.reviewing import Habit, Mistake, Review, review
from arena.lab.simulation import Summary, simulate
from arena.lab.tuning import Trial, Tuning, tune
from arena.lab.workers.mapping import cluster, cores
from arena.referee.results import MatchRecord
from arena.referee.terms import Terms

__all__ = [
    "Difference",
    "Duel",
    "Habit",
    "LadderBot",
    "MatchRecord",
    "Mistake",
    "Rerun",
    "Review",
    "Summary",
    "Terms",
    "Trial",
    "Tuning",
    "Verdict",
    "cluster",
    "cores",
    "duel",
    "enter",
    "here",
    "play",
    "rerun",
    "review",
    "simulate",
    "terms",
    "tune",
]

show_matches_inline()
