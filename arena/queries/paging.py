"""The `page_size` and `page_token` of a request that lists things."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from arena.protocol.errors import Reason, Refusal

USUAL_PAGE = 20
LARGEST_PAGE = 200


class _Keyed(Protocol):
    @property
    def id(self) -> int: ...


T = TypeVar("T", bound=_Keyed)


@dataclass(frozen=True)
class Pager:
    size: int
    key: int | None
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

    def cut(self, read: Sequence[T]) -> tuple[Sequence[T], str]:
        """The items to show, and the next page's token."""
        return read[: self.size], str(read[self.size - 1].id) if len(read) > self.size else ""
