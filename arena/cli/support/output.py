"""Printing: results go to standard output, and progress and news to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from engine import View
from engine.cards import by_rank
from engine.observed import Observed
from engine.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_CELL_LIMIT = 500
_LINE_LIMIT = 2000
_PIPE_WIDTH = 200


def print_json(value: object) -> None:
    """One value, on one line. It may hold dataclasses and protobuf messages."""
    print(json.dumps(value, default=_plain))


def _plain(value: Any) -> object:
    from arena.protocol.plain_values import as_json_value

    return asdict(value) if hasattr(value, "__dataclass_fields__") else as_json_value(value)


def print_result(as_json: bool, value: object, *lines: str) -> None:
    """The value with `--json`, and else the lines."""
    if as_json:
        print_json(value)
    else:
        print(*lines, sep="\n")


def print_untrusted(*lines: str) -> None:
    """Lines that hold other people's text, which must not steer the terminal."""
    for line in lines:
        print(printable(line, _LINE_LIMIT))


def say(text: str) -> None:
    """News that is not the command's result."""
    print(text, file=sys.stderr, flush=True)


def local_time(seconds: float) -> str:
    """A moment as this machine's clock showed it."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def hand_and_table(view: "View[Any]") -> str:
    """What a seat had before it."""
    if isinstance(view.table, Observed):
        return f"It sees {json.dumps(view.table.observation, ensure_ascii=False)}"
    return f"It holds {' '.join(by_rank(view.hand))}; {view.table.situation()}."


def print_table(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[object]], stderr: bool = False
) -> None:
    """A table of plain text. A heading that starts with `>` has its column set to the right."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for heading in headings:
        right = heading.startswith(">")
        table.add_column(heading.lstrip(">"), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell), _CELL_LIMIT) for cell in row))
    console = _console(stderr)
    console.print(printable(title, _CELL_LIMIT), style="bold")
    console.print(table)


def print_rows(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """The same, from one or more rows that each give their cells by heading."""
    print_table(title, [*rows[0]], ([*row.values()] for row in rows))


def print_listing(
    as_json: bool, value: object, title: str, rows: Sequence[Mapping[str, object]], if_none: str
) -> None:
    """The value with `--json`; and else the rows, or a sentence if there are none."""
    if rows and not as_json:
        print_rows(title, rows)
    else:
        print_result(as_json, value, if_none)


def progress_bar(hidden: bool = False) -> "Progress":
    """Bars that vanish when done, and draw nothing unless standard error is a terminal."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = _console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=hidden or not console.is_terminal,
    )


def log_to_terminal() -> None:
    """Show what the arena and the SDK have to report."""
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("arena").setLevel(logging.INFO)


def _console(stderr: bool) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)
