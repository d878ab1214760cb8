"""The arena's end of one runner's stream, and what that runner holds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import inf

from arena.competition.rests import Rest
from arena.protocol import wire
from arena.protocol.network.streams import Outbox
from arena.server.matches.participants import OpenMatch, Player
from arena.v1 import runner_pb2 as pb

SILENCE = 15.0
"""Seconds after which a runner that says nothing has stalled."""
_LEAST_BUILDS = 2  # so that one long build holds up no other owner


@dataclass
class Sitting:
    """A match on a runner. It lasts until the last of its sandboxes there has gone."""

    table: OpenMatch
    due: dict[int, float] = field(default_factory=dict)
    """By version id: when a seat that has not answered must have hung in the runner."""

    @property
    def has_person(self) -> bool:
        return any(each and not each.version for each in self.table.participants)


Outgoing = tuple[int, str, wire.WireMessage | pb.RunResponse]
"""A version's id, a match's, and what is said of them."""


class RunnerLink:
    def __init__(self, name: str, jobs: int, now: float) -> None:
        self.name, self.jobs, self.heard_at = name, jobs, now
        self.outbox: Outbox[Outgoing] = Outbox(_pack)
        self.ready: set[int] = set()
        """The versions that it has built, by id."""
        self.building: dict[int, Player] = {}
        self.to_build: dict[int, Player] = {}
        self.rests: defaultdict[int, Rest] = defaultdict(Rest)
        """From versions that it failed to build or play."""
        self.sittings: dict[str, Sitting] = {}

    @property
    def spare(self) -> int:
        """Jobs. Nothing runs while a person thinks, so as many of their tables again take none."""
        idle = sum(sitting.has_person for sitting in self.sittings.values())
        return max(0, self.jobs + min(idle, self.jobs) - len(self.sittings))

    def has_stalled(self, now: float) -> bool:
        dues = (due for sitting in self.sittings.values() for due in sitting.due.values())
        return now > min(self.heard_at + SILENCE, min(dues, default=inf))

    def next_build(self, now: float) -> Player | None:
        """A tournament's entrants come first, and then new uploads. An owner has one at a time."""
        if len(self.building) >= max(self.jobs, _LEAST_BUILDS):
            return None
        busy = {player.version.owner.id for player in self.building.values()}
        choice = (
            player
            for id, player in self.to_build.items()
            if player.version.owner.id not in busy and self.rests[id].until <= now
        )
        return min(choice, key=lambda p: (not p.pins, p.version.passed_trial), default=None)


def _pack(batch: list[Outgoing]) -> Iterator[bytes]:
    """Protobuf merges messages that are joined, and a `RunResponse` extends a `PlayResponse`."""
    for (version_id, match_id), group in groupby(batch, lambda each: each[:2]):
        head, play = pb.RunResponse(version_id=version_id, match_id=match_id), []
        for *_, said in group:
            if not isinstance(said, pb.RunResponse):
                play.append(said)
            elif match_id:
                head.MergeFrom(said)
            else:
                yield head.SerializeToString() + said.SerializeToString()
        if play:
            yield b"".join([head.SerializeToString(), *wire.pack_for_bot(play)])
