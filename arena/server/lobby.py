"""Which versions are online, and whether they may be."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from arena.competition.ratings import Rating
from arena.protocol.errors import Reason, Refusal
from arena.server.hall import Hall, Table
from arena.server.players import Line, Player
from arena.storage import accounts, ratings
from arena.storage.accounts import BotState, Version
from arena.storage.store import Store
from arena.v1 import play_pb2 as pb

EXITED = Refusal(Reason.WRONG_STATE, "its process has ended")
_REPLACED = "this version has connected again from elsewhere, and the newer connection wins"


class Lobby:
    """One `Player` for each version that has been asked for."""

    def __init__(self, store: Store, hall: Hall) -> None:
        self.online: defaultdict[str, dict[int, Player]] = defaultdict(dict)
        """By pool, then by version id."""
        self.on_change: list[Callable[[Player], None]] = []
        """Each is told of a player that has come or gone, or whose capacity or standing changed."""
        self._players: dict[int, Player] = {}
        self._store, self._hall = store, hall
        hall.on_result.append(self._after_match)

    def player(self, version_id: int) -> Player:
        if version_id not in self._players:
            version = accounts.get_version(self._store.reader, version_id)
            rating = ratings.current(self._store.reader, [version_id])[version_id]
            self._players[version_id] = Player(version, rating)
        return self._players[version_id]

    def objection(self, player: Player) -> Refusal | None:
        """Why a version may not be online, if it may not."""
        version = player.version
        if version.owner.banned:
            return Refusal(Reason.BANNED, "the organiser has banned this bot's owner")
        if player.seats or player.pins:
            return None
        if version.state is BotState.RETIRED:
            return Refusal(Reason.RETIRED, "this bot is retired; submit it again to bring it back")
        if not version.current:
            return Refusal(
                Reason.RETIRED,
                f"version {version.number} has been replaced; use the token of the newest `submit`",
            )
        return None

    def connect(self, player: Player, line: Line, capacity: int) -> None:
        """Put a player on a line, and resume its open matches."""
        if objection := self.objection(player):
            raise objection
        old, version = player.line, player.version
        player.line, player.capacity, player.gone = line, capacity, False
        if old:
            old.close(Refusal(Reason.REPLACED, _REPLACED))
        self.online[version.pool][version.id] = player
        # These go first, since a bot takes a match that Welcome leaves out to be lost.
        while player.missed:
            line.send(player.missed.popleft())
        welcome = pb.Welcome(
            bot=version.bot, version=version.number, pool=version.pool, open_match_ids=player.seats
        )
        line.send(pb.ArenaMessage(welcome=welcome))
        self._hall.reconnected(player)
        self._changed(player)

    def set_capacity(self, player: Player, capacity: int) -> None:
        player.capacity = capacity
        self._changed(player)

    def disconnect(self, player: Player, line: Line | None, for_good: bool = False) -> None:
        """A line has ended. If a newer one has taken its place, nothing changes."""
        if player.line is line:
            player.line, player.gone = None, for_good
            self.online[player.version.pool].pop(player.version.id, None)
            self._hall.disconnected(player)
            self._changed(player)

    def dismiss(self, player: Player, why: Refusal) -> None:
        """Hang up on a player. Its open matches wait for it only if the cause is a passing one."""
        line = player.line
        self.disconnect(player, line, for_good=not why.passing)
        if line:
            line.close(why)

    def refresh(self, changed: Callable[[Version], bool]) -> None:
        """Read some versions again after a write, and hang up on any that may not stay."""
        for player in [p for p in self._players.values() if changed(p.version)]:
            old, new = player.version, accounts.get_version(self._store.reader, player.version.id)
            player.version = new
            if player.line and new.token_hash != old.token_hash:
                # Not for good: its author has the rest of the grace to restart it.
                player.line.close(Refusal(Reason.BAD_TOKEN, "this bot's token has been replaced"))
            self.review(player)

    def refresh_ratings(self) -> None:
        """Read all ratings again, after a rebuild or the close of a season."""
        self._rate(ratings.current(self._store.reader, self._players))

    def review(self, player: Player) -> None:
        """Hang up on a player if it may no longer stay."""
        if player.line and (objection := self.objection(player)):
            self.dismiss(player, objection)
        else:
            self._changed(player)

    def everyone_online(self) -> Iterable[Player]:
        return [player for pool in self.online.values() for player in pool.values()]

    def _after_match(self, table: Table, changed: dict[int, Rating]) -> None:
        self._rate(changed)
        for sitter in table.sitters:
            if isinstance(sitter, Player):
                self.review(sitter)

    def _rate(self, changed: dict[int, Rating]) -> None:
        for version_id, rating in changed.items():
            if player := self._players.get(version_id):
                player.rating = rating

    def _changed(self, player: Player) -> None:
        for listener in self.on_change:
            listener(player)
