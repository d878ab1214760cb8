"""Keeps each upload online while some runner has built it, and sends its matches to one.

Whatever goes wrong with a runner is the arena's own failure, and voids the match.
"""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf

from arena.processes.pulse import Pulse
from arena.protocol import wire
from arena.protocol.errors import Refusal
from arena.referee import messages as m
from arena.referee.causes import RUNNER_FAILED
from arena.server.core import Core
from arena.server.matches.participants import OpenMatch, Player
from arena.server.tasks import log
from arena.server.uploads.link import RunnerLink, Sitting
from arena.storage.accounts import registry, uploads
from arena.v1 import runner_pb2 as pb
from engine.rules_file import FileGame
from engine.text import printable, quote

MATCHES_A_BOT = 8
FAULT_REST = 1.0, 600.0
"""The least and the most seconds before a runner is sent an upload again that it failed at."""
_HUNG = 100
"""A sandbox's clock runs at a fiftieth of the wall's at worst, so no bot can take this many times
its time, and a little more."""
_LITTLE_MORE = 20.0
_PIECE = 1 << 20
_TICK = 0.5


class _OwnClock(Pulse):
    """No time in a runner is charged. It says what each move has cost."""

    def is_overdue(self) -> bool:
        return True


_OWN_CLOCK = _OwnClock()


@dataclass(eq=False)
class _Uploaded:
    """An upload's `Transport`, which is all that it costs between matches."""

    fleet: "Fleet"
    player: Player
    round_trip: float = 0.0
    relay: Pulse | None = _OWN_CLOCK

    def send(self, message: wire.WireMessage) -> None:
        if isinstance(message, tuple) and not isinstance(message[0], m.MatchEnd):
            self.fleet.carry(self.player, message[0], message)

    def close(self, why: Refusal) -> None:
        """The fleet hears of it from the lobby."""


class Fleet:
    """Every runner builds every upload, so a table needs one job on any one of them."""

    def __init__(self, core: Core, on_loss: Callable[[int], None]) -> None:
        """`on_loss` is told how many runners are left."""
        self.links: list[RunnerLink] = []
        self._pools, self._store, self._tasks = core.config.all_pools, core.store, core.tasks
        self._lobby, self._open_matches, self._on_loss = core.lobby, core.open_matches, on_loss
        self._wanted: dict[int, Player] = {}

    def start(self) -> None:
        self._lobby.on_change.append(self._consider)
        self._open_matches.on_result.append(self._after_match)
        in_use = "v.uploaded and v.id in (b.version_id, b.next_version_id)"
        for version in registry.versions_where(self._store.reader, in_use):
            self._consider(self._lobby.player(version.id))

    def _consider(self, player: Player) -> None:
        """Have the runners build an upload if it may play, and drop it if it may not."""
        version, id = player.version, player.version.id
        if not version.uploaded:
            return
        is_wanted = version.pool in self._pools and not self._lobby.objection(player)
        if is_wanted and id not in self._wanted:
            self._wanted[id] = player
            player.awaits_runner = uploads.may_build(self._store.reader, id)
            for link in self.links:
                link.to_build[id] = player
                self._start_builds(link)
        elif not is_wanted and id in self._wanted:
            del self._wanted[id]
            player.awaits_runner = False
            for link in self.links:
                link.to_build.pop(id, None)
                link.rests.pop(id, None)
                link.building.pop(id, None)
                link.ready.discard(id)
                link.outbox.put((id, "", pb.RunResponse(drop=True)))

    def obstacle(self, player: Player) -> str:
        """Why no runner can play an upload, if it has been tried and the fault is not its own."""
        if not player.awaits_runner or player.transport:
            return ""
        faults = [link.rests[player.version.id].cause for link in self.links]
        return "no runner is connected" if not faults else faults[0] if all(faults) else ""

    async def attend(self, link: RunnerLink) -> None:
        """Give a runner work, until this is cancelled or the runner stalls."""
        if _OWN_CLOCK not in self._open_matches.relays:
            self._open_matches.relays.append(_OWN_CLOCK)
        self.links.append(link)
        link.to_build.update(self._wanted)
        log.info("runner %s has joined, with --jobs %d", link.name, link.jobs)
        try:
            while not link.has_stalled(self._open_matches.now()):
                self._start_builds(link)
                await asyncio.sleep(_TICK)
        finally:
            self.links.remove(link)
            link.building.clear()
            if not self._open_matches.stopping:
                log.warning("runner %s has gone, so its open matches are void", link.name)
                self._on_loss(len(self.links))
            for sitting in link.sittings.values():
                self._void(sitting.table, *sitting.due)
            for id in link.ready:
                self._update(id)

    def hear(self, link: RunnerLink, said: pb.RunRequest) -> None:
        """Talk of anything that this runner was not given is dropped."""
        link.heard_at, id = self._open_matches.now(), said.version_id
        if link not in self.links:
            return
        if (sitting := link.sittings.get(said.match_id)) and id in sitting.due:
            self._hear_seat(link, sitting, said)
        elif not said.match_id and id in link.building:
            self._tasks.start(self._hear_build(link, link.building[id], said))

    def carry(self, player: Player, message: m.ToBot, whole: wire.WireMessage) -> None:
        """Send a message to the runner of its match. An offer chooses that runner."""
        id, (table, _) = player.version.id, player.seats[message.match_id]
        link = next((each for each in self.links if id in _seats(each, table)), None)
        if not link and isinstance(message, m.Offer) and not table.match.result:
            link = self._seat(id, table)
        if link:
            if isinstance(message, m.Offer | m.Turn):
                self._expect(link.sittings[message.match_id], id)
            link.outbox.put((id, message.match_id, whole))

    def _seat(self, id: int, table: OpenMatch) -> RunnerLink:
        match_id, setup = table.match.id, table.match.terms.setup
        link = max(self._holders(id), key=lambda each: (match_id in each.sittings, each.spare))
        link.sittings.setdefault(match_id, Sitting(table))
        seating = pb.Seating()
        if isinstance(game := setup.game, FileGame):
            seating.rules_file, seating.rules_source = game.file, game.source
            seating.options_json = json.dumps(dict(setup.options))
        link.outbox.put((id, match_id, pb.RunResponse(seating=seating)))
        return link

    def _expect(self, sitting: Sitting, id: int) -> None:
        terms = sitting.table.match.terms
        longest = _HUNG * (terms.move_time + terms.bank + _LITTLE_MORE)
        sitting.due[id] = self._open_matches.now() + longest

    def _after_match(self, table: OpenMatch, changed: object) -> None:
        for link in self.links:
            for id in _seats(link, table):
                self._expect(link.sittings[table.match.id], id)
                link.outbox.put((id, table.match.id, (table.record.result().ending(), table.codec)))

    def _hear_seat(self, link: RunnerLink, sitting: Sitting, said: pb.RunRequest) -> None:
        id, kind = said.version_id, said.WhichOneof("kind")
        player = self._lobby.player(id)
        for message in said.messages:
            if not sitting.table.record.done():
                sitting.due[id] = inf
            if reply := wire.read_for_arena(getattr(message, message.WhichOneof("kind") or "move")):
                self._open_matches.hear(player, reply, self._open_matches.now(), said.seconds)
        if kind == "fault":
            self._void(sitting.table, id)
            if id in link.ready:
                link.ready.remove(id)
                self._try_later(link, player, said.fault)
                self._update(id)
        elif kind == "log":
            self._void(sitting.table, id)  # unless it is over, as it should be
            if said.log:
                self._tasks.start(self._store.write(uploads.keep_log, id, said.match_id, said.log))
            del sitting.due[id]
            if not sitting.due:
                del link.sittings[said.match_id]
                self._lobby.review(player)  # which wakes the scheduler

    def _void(self, table: OpenMatch, *ids: int) -> None:
        """A bot that has already forfeited the match needs no runner, and stays beaten."""
        for participant, state in zip(table.participants, table.match.states, strict=True):
            if isinstance(participant, Player) and participant.version.id in ids and state.playing:
                self._open_matches.abort(table, RUNNER_FAILED)

    def _start_builds(self, link: RunnerLink) -> None:
        while player := link.next_build(self._open_matches.now()):
            link.building[player.version.id] = link.to_build.pop(player.version.id)
            self._tasks.start(self._send_code(link, player))

    async def _send_code(self, link: RunnerLink, player: Player) -> None:
        id, game = player.version.id, self._pools[player.version.pool].terms.setup.game.id
        upload = await self._store.read(uploads.get, id)
        if id not in link.building or not upload:
            link.building.pop(id, None)
            return
        for start in range(0, size := len(upload.data), _PIECE):
            data = upload.data[start : start + _PIECE]
            code = pb.Code(file_name=upload.name, data=data, size=size, game=game)
            link.outbox.put((id, "", pb.RunResponse(code=code)))

    async def _hear_build(self, link: RunnerLink, player: Player, said: pb.RunRequest) -> None:
        id, built = player.version.id, said.built
        # What has played was built once, so it is this runner that lacks something.
        has_worked = player.version.passed_trial or self._holders(id)
        fault = said.fault or (built.problem if has_worked else "")
        build = uploads.Build(built.file_hash, built.output, built.problem)
        try:
            if not fault and build != uploads.build_of(self._store.reader, id):
                await self._store.write(uploads.keep_build, id, build)
        finally:
            is_still_wanted = link.building.pop(id, None)
        if not is_still_wanted:
            return
        player.awaits_runner = uploads.may_build(self._store.reader, id)
        if fault:
            self._try_later(link, player, fault)
        elif not built.problem:
            link.ready.add(id)
            self._update(id)
        self._start_builds(link)

    def _try_later(self, link: RunnerLink, player: Player, fault: str) -> None:
        version, fault = player.version, printable(fault, 1_000)
        rest = link.rests[version.id]
        if fault != rest.cause:
            which = f"version {version.number} of {quote(version.bot)}"
            log.warning("runner %s cannot play %s: %s", link.name, which, fault)
        link.rests[version.id] = rest.again(fault, self._open_matches.now(), *FAULT_REST)
        link.to_build[version.id] = player

    def _holders(self, id: int) -> list[RunnerLink]:
        return [link for link in self.links if id in link.ready]

    def _update(self, id: int) -> None:
        """Put an upload online or offline, after a change in who has built it."""
        if not (player := self._wanted.get(id)):
            return
        capacity = min(sum(link.jobs for link in self._holders(id)), MATCHES_A_BOT)
        if not capacity:
            for table, _ in list(player.seats.values()):  # or it would lose them as a dropped bot
                self._void(table, id)
            self._lobby.disconnect(player, player.transport)
        elif player.transport:
            self._lobby.set_capacity(player, capacity)
        else:
            player.spare_jobs = lambda: sum(link.spare for link in self._holders(id))
            self._lobby.connect(player, _Uploaded(self, player), capacity)


def _seats(link: RunnerLink, table: OpenMatch) -> Mapping[int, float]:
    sitting = link.sittings.get(table.match.id)
    return sitting.due if sitting else {}
