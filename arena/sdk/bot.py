"""What a bot is, and the values that it is handed."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterator
from dataclasses import dataclass
from random import Random, getrandbits
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from engine import Card, Event, Setup, View, is_card
from engine.description import describe
from engine.observed import Moved, Observed

if TYPE_CHECKING:
    import typing_extensions

    TableT = typing_extensions.TypeVar("TableT", default=Any)
else:
    TableT = TypeVar("TableT")  # a default needs Python 3.13


@dataclass(frozen=True, slots=True)
class MatchInfo:
    """A match on offer. The opponents are not named until all have accepted."""

    id: str
    setup: Setup
    """The game, the table size and the options."""
    deals: int
    move_time: float
    """Seconds that each move may take for free."""
    bank: float
    """Seconds, for the whole match, that pay for longer moves."""
    rated: bool

    @property
    def game(self) -> str:
        """The game's name."""
        return self.setup.game.name


@dataclass(slots=True)
class Turn(Generic[TableT]):
    """A request for one move, with all that the bot's seat can see."""

    match: MatchInfo
    deal: int
    """The deal's number in the match, from 0."""
    players: tuple[str, ...]
    """The bots' names, by seat. Seats change from deal to deal."""
    view: View[TableT]
    legal: list[str]
    """The moves to choose from, sorted as text."""
    events: tuple[Event, ...]
    """What happened since this seat's last turn, starting with its own move."""
    history: tuple[Event, ...]
    """All that this seat has seen of the deal; it ends with `events`."""
    time_left: float
    """Seconds until the deal is forfeited, as `move` is called: allowance plus bank."""
    refusal: str | None = None
    """Why the last answer was refused, if this is a second or third try."""
    note: str = ""
    """Set this to say why you chose the move. Only the bot's owner sees it, in the replay."""

    @property
    def game(self) -> str:
        """The game's name."""
        return self.match.setup.game.name

    @property
    def seat(self) -> int:
        """The bot's seat in this deal, from 0."""
        return self.view.seat

    @property
    def hand(self) -> tuple[Card, ...]:
        """The bot's cards, sorted as text."""
        return self.view.hand

    @property
    def table(self) -> TableT:
        """What everyone can see. Each game's manual lists the fields."""
        return self.view.table

    @property
    def observation(self) -> Any:
        """In a game without cards: what the bot's seat may see, as JSON values."""
        return _observation(self.view)

    @property
    def moves(self) -> list[str]:
        """In an open game without cards: all the moves so far."""
        return [event.move for event in self.history if isinstance(event, Moved)]

    @property
    def playable(self) -> list[Card]:
        """The legal moves that are cards."""
        return list(filter(is_card, self.legal))

    def cost(self, card: Card) -> int:
        """A card's rough worth to this seat in this game; a lower one is cheaper to shed."""
        return self.match.setup.game.cost(card, self.view)

    def describe(self) -> str:
        """The rules that matter now, the position and the legal moves, as plain text."""
        return describe(self.match.setup, self.view, self.history, self.legal, self.refusal or "")

    def samples(self, rng: Random | None = None) -> Iterator[Any]:
        """Without end, guesses at the whole deal that fit all that this seat has seen.

        Each is a state to `copy` and `play` on. There are none if the game offers no sampling.
        """
        setup = self.match.setup
        return setup.game.samples(setup, self.view, self.history, rng or Random(getrandbits(64)))


@dataclass(frozen=True, slots=True)
class DealResult(Generic[TableT]):
    """How a deal ended."""

    deal: int
    players: tuple[str, ...]
    view: View[TableT]
    events: tuple[Event, ...]
    """What happened since this seat's last turn."""
    places: tuple[int, ...]
    """By seat, after forfeits."""
    points: tuple[float, ...]
    incidents: tuple[str, ...]
    """What went wrong for this bot in the deal, in sentences."""

    @property
    def observation(self) -> Any:
        """In a game without cards: what the bot's seat sees at the end."""
        return _observation(self.view)

    @property
    def place(self) -> int:
        """This bot's place."""
        return self.places[self.view.seat]


@dataclass(frozen=True, slots=True)
class MatchResult:
    """How a match ended. A void one has no players, points or places."""

    id: str
    void_reason: str | None
    players: tuple[str, ...]
    me: int
    """This bot's index in `players`, `points` and `places`."""
    points: tuple[float, ...]
    places: tuple[int, ...]

    @property
    def place(self) -> int | None:
        """This bot's place; None if the match is void."""
        return self.places[self.me] if self.places else None


class Bot(ABC):
    """Subclass this and write `move`. A new instance plays each match.

    Any of the methods may be `async`.
    """

    skip_forced_moves: bool = False
    """If true, `move` is not called when there is only one legal move: the arena plays it.

    That is quicker, but the speed may hint at your hand.
    """
    never_blocks: bool = False
    """Promises that no method waits, or takes over a millisecond. It then needs no thread.

    A subclass with a `move` of its own inherits neither of these two choices.
    """

    @abstractmethod
    def move(self, turn: Turn) -> str | Awaitable[str]:
        """Return one of `turn.legal`. An exception forfeits the deal."""

    def on_match_start(self, match: MatchInfo) -> Awaitable[None] | None:
        """Get ready, off the clock but within 10 seconds. An exception declines the match."""
        return None

    def on_deal_end(self, result: DealResult) -> Awaitable[None] | None:
        """Hear how a deal ended. The next deal does not wait, so be quick."""
        return None

    def on_match_end(self, result: MatchResult) -> Awaitable[None] | None:
        """Hear how the match ended."""
        return None


def _observation(view: View[Any]) -> Any:
    return view.table.observation if isinstance(view.table, Observed) else None


def has_chosen(bot: object, choice: str) -> bool:
    """Of a bot or its class. A choice goes with `move`, since it is a claim about that code."""
    for holder in bot.__mro__ if isinstance(bot, type) else (bot, *type(bot).__mro__):
        own = getattr(holder, "__dict__", {})
        if choice in own or "move" in own:
            return bool(own.get(choice))
    return False


def hears_results(bot: Bot) -> bool:
    """Whether it has a method of its own for the end of a deal or a match."""
    hooks = ("on_deal_end", "on_match_end")
    return any(getattr(getattr(bot, h), "__func__", None) is not getattr(Bot, h) for h in hooks)
