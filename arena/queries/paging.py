"""The `page_size` and `page_token` of a request that lists things."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from arena.protocol.errors import Reason, Refusal

USUAL_PAGE = 20
LARGEST_PAGE = 200
_ID = attrgetter("id")

T = TypeVar("T")


@dataclass(frozen=True)
class Pager:
    size: int
    key: int | None = None
    """The id of the previous page's last item."""

    @classmethod
    def of(cls, size: int, token: str, usual: int = USUAL_PAGE) -> "Pager":
        if token and not (token.isdecimal() and len(token) < 19):
            raise Refusal(Reason.BAD_REQUEST, "that page token is not one that the arena gave")
        return cls(min(size or usual, LARGEST_PAGE), int(token) if token else None)

    @property
    def to_read(self) -> int:
        """One more than is shown, which tells whether there is another page."""
        return self.size + 1

    def cut(self, read: Sequence[T], key: Callable[[T], int] = _ID) -> tuple[Sequence[T], str]:
        """The items to show, and the next page's token."""
        return read[: self.size], str(key(read[self.size - 1])) if len(read) > self.size else ""
