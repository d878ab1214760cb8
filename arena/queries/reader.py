"""One viewer's look at the stored data, and the one rule of who may see what."""

from dataclasses import dataclass

from sqlite_utils import Database

from arena.queries.callers import PUBLIC, Caller, Role
from arena.settings.config import Config
from arena.storage.accounts.registry import BotKind, Owner, Version
from arena.storage.matches.match_lists import Selection
from arena.storage.ratings import history
from arena.storage.rows import LAST_SEQ


@dataclass(frozen=True)
class Reader:
    """Every query takes one. What it may not see is refused as if it did not exist."""

    db: Database
    config: Config
    viewer: Caller = PUBLIC

    @property
    def sees_private(self) -> bool:
        """Private tournaments, and their matches."""
        return self.viewer.is_organiser

    @property
    def sees_people(self) -> bool:
        """Who owns a bot, and who is behind an owner's name."""
        return self.viewer.is_organiser

    @property
    def notes_of(self) -> Owner | None:
        """Whose notes on moves it may read: an owner's own. The organiser and a bot read none."""
        return self.viewer.owner if self.viewer.role is Role.OWNER else None

    def knows(self, bot: Version) -> bool:
        """A local entrant may exist only for a private event. Once it is rated, it is public."""
        if self.sees_private or bot.kind is not BotKind.LOCAL:
            return True
        in_public = Selection(bot_ids=[bot.bot_id]).seqs(self.db, LAST_SEQ, 1, newest_first=True)
        return bool(in_public) or history.was_ever_rated(self.db, bot)

    def manages(self, bot: Version) -> bool:
        """Whether it may read a bot's incidents, and change the bot."""
        return self.viewer.is_organiser or bot.owner == self.viewer.owner
