"""Which versions are online, and whether they may be."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from weakref import WeakValueDictionary

from arena.competition.ratings.rater import MU, SIGMA, Rating
from arena.protocol.errors import Reason, Refusal
from arena.server.matches.open_matches import OpenMatches
from arena.server.matches.participants import OpenMatch, Player, Transport
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotState, Version
from arena.storage.ratings import rating_log
from arena.storage.store import Store
from arena.v1 import play_pb2 as pb

_EXITED = Refusal(Reason.WRONG_STATE, "its process has ended")
_TOKEN_GONE = "this bot's token has been replaced"
_UNRATED = Rating(MU, SIGMA, 0, 0.0)
_REPLACED = "this version has connected again from elsewhere, and the newer connection wins"


class Lobby:
    """One `Player` for each version that is in use, or that may come back."""

    def __init__(
        self, store: Store, open_matches: OpenMatches, uploads_only: Container[str]
    ) -> None:
        self._uploads_only = uploads_only
        self.replays_url = ""
        self.online: defaultdict[str, dict[int, Player]] = defaultdict(dict)
        """By pool, then by version id."""
        self.on_change: list[Callable[[Player], None]] = []
        """Each is told of a player that has come or gone, or whose capacity or standing changed."""
        self._players: WeakValueDictionary[int, Player] = WeakValueDictionary()
        self._welcome_back: set[Player] = set()
        """Kept while offline, for the results that they miss and the news for their authors."""
        self._db, self._open_matches = store.reader, open_matches
        open_matches.on_result.append(self._after_match)

    def player(self, version_id: int) -> Player:
        player = self._players.get(version_id)
        if player is None:
            version = registry.get_version(self._db, version_id)
            player = self._players[version_id] = Player(version, _UNRATED)
            self._rate(rating_log.current(self._db, [version_id]))
            self._keep_if_welcome(player)
        return player

    def in_use(self, bot_id: int) -> list[Version]:
        """A bot's versions whose tokens can play, or could if it were resumed. Oldest first."""
        where = "b.id = ? and v.id in (b.version_id, b.next_version_id)"
        chosen = registry.versions_where(self._db, where, bot_id)
        held = (p.version for p in self._players.values() if p.seats or p.pins)
        by_number = {v.number: v for v in (*held, *chosen) if v.bot_id == bot_id}
        return [by_number[number] for number in sorted(by_number)]

    def objection(self, player: Player) -> Refusal | None:
        """Why a version may not be online, if it may not."""
        version = player.version
        if version.owner.banned:
            return Refusal(Reason.BANNED, "the organiser has banned this bot's owner")
        if objection := self.for_uploads_only(version):
            return objection
        if player.seats or player.pins:
            return None
        if version.state is BotState.RETIRED:
            return Refusal(Reason.RETIRED, "this bot is retired; `arena resume` brings it back")
        if not (version.current or version.is_next):
            return Refusal(
                Reason.RETIRED,
                f"version {version.number} has been replaced; use the token of the newest `submit`,"
                " or bring this one back with `arena rollback`",
            )
        return None

    def for_uploads_only(self, version: Version) -> Refusal | None:
        """The objection to a version that its author hosts, if its pool has one."""
        if version.pool in self._uploads_only and version.is_self_hosted:
            why = f"{version.pool} is for uploaded bots only"
            return Refusal(Reason.WRONG_STATE, why, "use `arena submit --upload`")
        return None

    def connect(
        self, player: Player, transport: Transport, capacity: int, token_hash: bytes = b""
    ) -> None:
        """Put a player online, and resume its open matches. By default, by the version's token."""
        if objection := self.objection(player):
            raise objection
        if token_hash and not registry.version_with_token(self._db, token_hash):
            raise Refusal(Reason.BAD_TOKEN, _TOKEN_GONE)
        old, version = player.transport, player.version
        player.token_hash = token_hash or version.token_hash
        player.transport, player.capacity = transport, capacity
        player.gone, player.cut_off, player.exit_cause = False, None, ""
        if old:
            old.close(Refusal(Reason.REPLACED, _REPLACED))
        self.online[version.pool][version.id] = player
        # These go first, since a bot takes a match that Welcome leaves out to be lost.
        while player.missed:
            transport.send(player.missed.popleft())
        welcome = pb.Welcome(
            bot=version.bot,
            version=version.number,
            pool=version.pool,
            open_match_ids=player.seats,
            replays_url=self.replays_url,
        )
        transport.send(pb.ArenaMessage(welcome=welcome))
        self._open_matches.reconnected(player)
        self._changed(player)

    def set_capacity(self, player: Player, capacity: int) -> None:
        player.capacity = capacity
        self._changed(player)

    def disconnect(
        self,
        player: Player,
        transport: Transport | None,
        for_good: bool = False,
        why: Refusal | None = None,
    ) -> None:
        """A transport has ended, for `why` if the arena ended it. A replaced one is ignored."""
        if player.transport is transport:
            player.transport, player.gone = None, for_good
            player.cut_off = str(why) if why else None
            self.online[player.version.pool].pop(player.version.id, None)
            self._open_matches.disconnected(player)
            self._changed(player)

    def dismiss(self, player: Player, why: Refusal) -> None:
        """Hang up on a player. Its open matches wait for it only if the cause is a passing one."""
        transport = player.transport
        self.disconnect(player, transport, not why.retryable, why)
        if transport:
            transport.close(why)

    def exited(self, player: Player, cause: str = "") -> None:
        """The process of a house bot or a local entrant has ended. `cause` follows "because"."""
        transport, player.exit_cause = player.transport, cause
        self.disconnect(player, transport, for_good=True)
        if transport:
            transport.close(_EXITED)

    def refresh(self, changed: Callable[[Version], bool]) -> None:
        """Read some versions again after a write, and hang up on any that may not stay."""
        for player in [p for p in self._players.values() if changed(p.version)]:
            new = registry.get_version(self._db, player.version.id)
            was_unwelcome, player.version = self.objection(player), new
            if was_unwelcome and not self.objection(player):
                player.cut_off, player.notice = None, ""  # they tell why it was sent away
            self._rate(rating_log.current(self._db, [new.id]))
            if player.transport and not registry.version_with_token(self._db, player.token_hash):
                # Not for good: its author has the rest of the grace to restart it.
                player.transport.close(Refusal(Reason.BAD_TOKEN, _TOKEN_GONE))
            self.review(player)

    def refresh_owner(self, owner_id: int) -> None:
        """After a write that may add versions or bring some back, for the arena to call or run."""
        where = "b.owner_id = ? and v.id in (b.version_id, b.next_version_id)"
        versions = registry.versions_where(self._db, where, owner_id)
        for version in versions:
            self.player(version.id)
        bot_ids = {version.bot_id for version in versions}  # some may have been another owner's
        self.refresh(lambda version: version.bot_id in bot_ids)

    def refresh_ratings(self) -> None:
        """Read all ratings again, after a rebuild or the close of a season."""
        self._rate(rating_log.current(self._db, list(self._players)))

    def review(self, player: Player) -> None:
        """Hang up on a player if it may no longer stay."""
        if player.transport and (objection := self.objection(player)):
            self.dismiss(player, objection)
        else:
            self._changed(player)

    def everyone_online(self) -> Iterable[Player]:
        return [player for pool in self.online.values() for player in pool.values()]

    def _after_match(self, table: OpenMatch, changed: dict[int, Rating]) -> None:
        self._rate(changed)
        for participant in table.participants:
            if isinstance(participant, Player):
                self.review(participant)

    def _rate(self, changed: dict[int, Rating]) -> None:
        for version_id, rating in changed.items():
            if player := self._players.get(version_id):
                player.rating = rating

    def _keep_if_welcome(self, player: Player) -> None:
        if self.objection(player):
            self._welcome_back.discard(player)
        else:
            self._welcome_back.add(player)

    def _changed(self, player: Player) -> None:
        self._keep_if_welcome(player)
        for listener in self.on_change:
            listener(player)
