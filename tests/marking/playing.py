"""One marked deal of a hand-in, with no marking round it."""

from arena.lab.entries import entries
from arena.marking.matches import MarkingJob, play_match
from arena.processes.sandbox import MB, Isolation, Sandbox, SandboxLimits
from arena.referee.terms import Terms
from arena.sandboxed.launch import Launch
from engine import find_game

USUAL = Sandbox(Isolation.BUBBLEWRAP)
SMALL = Sandbox(Isolation.BUBBLEWRAP, SandboxLimits(memory=64 * MB, processes=12, disk=2 * MB))
PYTHON_BOT = Launch("bot.py")


def played(folder, files, launch=PYTHON_BOT, sandbox=USUAL, seconds=30, opponent="low", deals=1):
    """Its incidents as one text, its output, and the record."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    terms = Terms(find_game("handmaiden").setup(2), deals, seconds, 0)
    match = play_match(MarkingJob("k", 1, "s", terms, entries([opponent]), folder, launch, sandbox))
    incidents = " ".join(i.detail for deal in match.record.deals for i in deal.incidents)
    return incidents, match.output, match.record
