"""What a marking's folder remembers besides its gauntlet, so that the next run can go on."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from arena.competition.people import Person
from arena.files.text import source_name, write_private
from arena.sandboxed.launch import Launch
from arena.storage.store import DATABASE
from engine import InputError

STATE, HAND_INS, LOGS, FEEDBACK = "marking.json", "hand-ins", "logs", "feedback"
MARKS, UPLOAD = "marks.csv", "upload.csv"


@dataclass(frozen=True)
class HandIn:
    """A student's hand-in, or a baseline. It has either a `launch` or a `problem`."""

    bot: str
    """Its name in the gauntlet. It names nobody, so a match can be shown to anyone."""
    name: str
    id: str = ""
    file_hash: str = ""
    launch: Launch | None = None
    choice: str = ""
    """The bot that the teacher chose, among several."""
    problem: str | None = None
    build_log: str = ""
    notes: tuple[str, ...] = ()
    members: tuple[Person, ...] = ()
    """Whose it is, if the platform lists them."""
    doubt: str | None = None
    """Why these may not be the files to mark."""
    run: int = 0
    """Higher for files that came later."""
    replaced: tuple[str, ...] = ()
    """The hashes of its earlier files, which a download of the whole class may bring again."""

    @property
    def authors(self) -> tuple[Person, ...]:
        return self.members or (Person(name=self.name, id=self.id),)

    @property
    def label(self) -> str:
        return self.name if self.id in ("", self.name) else f"{self.name} ({self.id})"

    @property
    def folder(self) -> str:
        return f"{self.bot}-{self.file_hash[:12]}"


@dataclass(frozen=True)
class Chosen:
    """Options of the command. None means "as in the last run", or else the default."""

    def over(self, earlier: Self) -> Self:
        return replace(
            earlier, **{k: value for k, value in vars(self).items() if value is not None}
        )


@dataclass(frozen=True)
class PlayOptions(Chosen):
    """What fixes the matches. A change needs fresh cards."""

    game: str | None = None
    deals: int | None = None
    opponent: tuple[str, ...] | None = None
    players: int | None = None
    option: dict[str, int | str] | None = None
    move_time: float | None = None
    bank: float | None = None
    seed: str | None = None


@dataclass(frozen=True)
class OtherOptions(Chosen):
    baseline: tuple[str, ...] | None = None
    allow: tuple[str, ...] | None = None
    memory: int | None = None
    image: str | None = None
    class_list: str | None = None
    """Its text, since the file may be gone by the next run."""
    columns: dict[str, str] | None = None
    grades: str | None = None
    fill: str | None = None
    out_of: float | None = None


@dataclass
class MarkingState:
    play: PlayOptions = field(default_factory=PlayOptions)
    other: OtherOptions = field(default_factory=OtherOptions)
    hand_ins: list[HandIn] = field(default_factory=list)
    edition: int = 1
    """Counts the sets of cards. Each has a gauntlet of its own."""
    cards: str = ""
    """The secret that every deal follows from."""
    cards_shown: bool = False
    """Whether 0.2.0 has written feedback pages, which revealed them."""
    reported: bool = False
    """Whether marks have been written from them."""
    from_arena: bool = False
    """Whether its hand-ins are an arena's uploads, each under its owner's name."""
    snapshot: str = ""
    """The one that those are from, if any."""

    @property
    def tournament(self) -> str:
        return "Marking" if self.edition == 1 else f"Marking {self.edition}"

    @classmethod
    def read(cls, out: Path) -> "MarkingState":
        """A new one if there is none. It refuses a folder where it would replace other files."""
        if (out / STATE).is_file():
            try:
                return TypeAdapter(cls).validate_json((out / STATE).read_bytes())
            except ValidationError:
                raise InputError(
                    f"{source_name(out / STATE)}: it is damaged; give --out a new folder"
                ) from None
        for name in (DATABASE, HAND_INS, LOGS, FEEDBACK, MARKS, UPLOAD):
            if (out / name).exists():
                raise InputError(
                    f"{source_name(out)}: it has a {name} that is not from `arena mark`; give"
                    " --out a new folder"
                )
        return cls()

    def write(self, out: Path) -> None:
        write_private(out / STATE, TypeAdapter(type(self)).dump_json(self, indent=1).decode())
