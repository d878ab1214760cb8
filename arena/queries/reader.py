"""Who is calling, as their token shows, and the one rule of who may see what."""

from dataclasses import dataclass, replace
from enum import Flag, auto
from ipaddress import IPv6Address, IPv6Network, ip_address
from urllib.parse import unquote

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.settings.config import Config
from arena.storage import audit_log
from arena.storage.accounts import owners, registry, staff, teams
from arena.storage.accounts.owners import Owner, token_hash
from arena.storage.accounts.registry import BotKind, Version
from arena.storage.matches.match_lists import Selection
from arena.storage.ratings import history
from arena.storage.rows import LAST_SEQ


class Role(Flag):
    STRANGER = auto()
    """No token, in an arena that requires sign-in."""
    VISITOR = auto()
    """No token, in an arena that is open to read."""
    OWNER = auto()
    BOT = auto()
    ADMIN = auto()
    ASSISTANT = auto()
    """Sees what the organiser sees, but may do only what can be put right."""
    SITE = auto()
    """The arena's own web site."""
    RUNNER = auto()
    """What plays uploaded bots. It may do nothing else, not even read."""

    STAFF = ADMIN | ASSISTANT
    READER = VISITOR | OWNER | BOT | STAFF
    ANYONE = STRANGER | READER


_TOKENS = {
    Role.OWNER: "an owner's token",
    Role.BOT: "a bot's token",
    Role.ADMIN: "the admin token",
    Role.ASSISTANT: "an assistant's token",
    Role.SITE: "the key of the arena's own site",
    Role.RUNNER: "a runner's token",
}
_WHERE_FROM = {
    Role.OWNER: "an owner gets one from `arena register` or the organiser",
    Role.BOT: "a bot gets one from `arena submit`",
    Role.RUNNER: "the organiser makes one with `arena admin staff add NAME --role runner`",
}


@dataclass(frozen=True)
class Caller:
    role: Role
    address: str
    owner: Owner | None = None
    """Set for an owner, and for a bot."""
    version: Version | None = None
    staff: str = ""
    """The name of a staff token."""
    member: Owner | None = None
    """Whose own token an owner's is. It is `owner` too, unless that is a team."""
    token_hash: bytes = b""
    """Of a bot's token."""
    seen_by: str = ""
    """The assistant who reset a member's token, and so may be the one who is calling."""

    @property
    def is_organiser(self) -> bool:
        return self.role is Role.ADMIN

    @property
    def is_staff(self) -> bool:
        return self.role in Role.STAFF

    @property
    def name(self) -> str:
        """The bot's, the member's or the staff token's; empty for anyone else."""
        return self.version.bot if self.version else self.member.name if self.member else self.staff

    @property
    def in_log(self) -> str:
        """An owner is marked as one, so that no choice of name passes for the staff's."""
        return f"owner {self.name}" if self.owner else self.staff or audit_log.ORGANISER

    @property
    def network(self) -> str:
        """What counts as one address. With IPv6 that is a /64, all of which one machine may use."""
        try:
            address = ip_address(self.address)
        except ValueError:
            return self.address
        if isinstance(address, IPv6Address):
            return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
        return self.address

    def require(self, roles: Role) -> None:
        """Refuse a caller who has none of these roles."""
        if self.role in roles:
            return
        if self.role is Role.STRANGER and Role.VISITOR in roles:
            why = "this arena requires sign-in, and no token was given"
            raise Refusal(Reason.BAD_TOKEN, why, "use `arena login`")
        needed = " or ".join(token for role, token in _TOKENS.items() if role in roles)
        advice = next((hint for role, hint in _WHERE_FROM.items() if role in roles), "")
        if given := _TOKENS.get(self.role):
            raise Refusal(Reason.NOT_ALLOWED, f"that is {given}; this needs {needed}", advice)
        raise Refusal(Reason.BAD_TOKEN, f"no token was given; this needs {needed}", advice)

    def require_own_token(self) -> None:
        """Before what cannot be undone, or would outlast the token."""
        if self.seen_by:
            why = "an assistant has reset your token, so it may not do this"
            raise Refusal(Reason.NOT_ALLOWED, f"{why}; ask the organiser to reset it")


PUBLIC = Caller(Role.VISITOR, "")
ORGANISER = Caller(Role.ADMIN, "")
"""Also whoever can read the data folder."""


def identify(db: Database, token: str | None, address: str, sign_in_required: bool) -> Caller:
    """The holder of a token. Refuses one that is unknown or banned."""
    if not token:
        return Caller(Role.STRANGER if sign_in_required else Role.VISITOR, address)
    hashed = token_hash(token)
    if version := registry.version_with_token(db, hashed):
        caller = Caller(Role.BOT, address, version.owner, version, token_hash=hashed)
    elif member := owners.member_with_token(db, hashed):
        caller = Caller(Role.OWNER, address, teams.owner_for(db, member), member=member)
        caller = replace(caller, seen_by=staff.seen_by(db, member))
    elif staff.is_admin_token(db, hashed):
        caller = Caller(Role.ADMIN, address)
    elif holder := staff.with_token(db, hashed):
        caller = Caller(Role[holder.role.name], address, staff=holder.name)
    else:
        raise Refusal(
            Reason.BAD_TOKEN,
            "this arena does not know that token; it may be another arena's, or have been replaced"
            " or revoked",
        )
    if caller.owner and caller.owner.banned:
        raise Refusal(Reason.BANNED, "the organiser has banned this owner")
    return caller


def peer_address(peer: str) -> str:
    """The IP address in gRPC's name for a peer, such as `ipv6:%5B::1%5D:4242`."""
    return unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]")


@dataclass(frozen=True)
class Reader:
    """Every query takes one. What it may not see is refused as if it did not exist."""

    db: Database
    config: Config
    viewer: Caller = PUBLIC

    @property
    def sees_private(self) -> bool:
        """Private tournaments, and their matches."""
        return self.viewer.is_staff

    @property
    def sees_people(self) -> bool:
        """Who owns a bot, and who is behind an owner's name."""
        return self.viewer.is_staff

    @property
    def notes_of(self) -> Owner | None:
        """Whose notes on moves it may read: an owner's own. The staff and a bot read none."""
        return self.viewer.owner if self.viewer.role is Role.OWNER else None

    def knows(self, bot: Version) -> bool:
        """A local entrant may exist only for a private event. Once it is rated, it is public."""
        if self.sees_private or bot.kind is not BotKind.LOCAL:
            return True
        in_public = Selection(bot_ids=[bot.bot_id]).seqs(self.db, LAST_SEQ, 1, newest_first=True)
        return bool(in_public) or history.was_ever_rated(self.db, bot)

    def manages(self, bot: Version) -> bool:
        """Whether it may read a bot's incidents and code, and make any change that its role may."""
        return self.viewer.is_staff or bot.owner == self.viewer.owner
