"""The teacher's own bots: the opponents, and the baselines that give the scores a scale."""

import io
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from arena.competition.names import distinct_names
from arena.files.archives import Packed
from arena.lab.entries import LocalBot
from arena.lab.playing import load_in_time
from arena.marking.intake.admitting import take_in
from arena.marking.intake.delivery import read_delivery
from arena.marking.platforms import Delivered
from arena.marking.state import HAND_INS, HandIn
from arena.processes.sandbox import Sandbox
from arena.sdk.loading.sources import Source
from arena.settings.samples import SAMPLES_GROUP, sample_names
from engine import BaseGame, InputError, Setup
from engine.registry import installed
from engine.text import listed, quote

BASELINE_LIMIT = 10


def opponents(texts: Sequence[str], setup: Setup) -> dict[str, Source]:
    """By name. Too few to fill the table are repeated. Raises `InputError` if one cannot load."""
    sources = [Source.parse(text, game=setup.game) for text in texts]
    for source in sources:
        load_in_time(LocalBot(source.name, source))
    sources = list(islice(cycle(sources), max(len(sources), setup.players - 1)))
    return dict(zip(distinct_names(source.name for source in sources), sources, strict=True))


def baselines(texts: Sequence[str], game: BaseGame, out: Path, sandbox: Sandbox) -> list[HandIn]:
    """Each is a sample, or a file or folder. It is played just as a hand-in is."""
    if len(texts) > BASELINE_LIMIT:
        raise InputError(f"--baseline: the limit is {BASELINE_LIMIT}")
    found = []
    with ExitStack() as stack:
        delivered = [_delivered(text, game, out, stack) for text in texts]
        names = distinct_names((each.name for each in delivered), 30)
        for each, name in zip(delivered, names, strict=True):
            new = HandIn(f"baseline-{name}", name)
            found.append(new := take_in(new, each, None, None, out / HAND_INS, sandbox))
            if new.problem:
                raise InputError(f"the baseline {quote(name)} cannot be used. {new.problem}")
    return found


def _delivered(text: str, game: BaseGame, out: Path, stack: ExitStack) -> Delivered:
    samples = sample_names(game)
    if text.partition("@")[0].casefold() in samples and not ("@" in text and Path(text).exists()):
        source = Source.parse(text, game=game)
        load_in_time(LocalBot(source.name, source))
        code, name = _as_file(source).encode(), source.with_settings({}).text
        return Delivered(name, "", [Packed(("bot.py",), lambda: io.BytesIO(code))])
    if not Path(text).exists():
        raise InputError(
            f"the baseline {quote(text)} is no file or folder, and no sample ({listed(samples)})"
        )
    return read_delivery(Path(text), stack, True, out)[0]


def _as_file(source: Source) -> str:
    settings = dict(source.settings)
    if source.game:  # the sandbox has its rules
        found = (
            f"from engine import find_game\n\nBOTS = find_game({source.game.id!r}).rules.bots\n"
            f"[Sample] = [BOTS[name] for name in BOTS if name.casefold() == {source.target!r}]"
        )
    else:
        sample = installed(SAMPLES_GROUP)[source.target]
        found = f"from {sample.module} import {sample.attr} as Sample"
    body = f"def __init__(self):\n        super().__init__(**{settings!r})" if settings else "pass"
    return f"from arena.sdk import Bot\n{found}\n\n\nclass Baseline(Sample, Bot):\n    {body}\n"
