"""Joins hand-ins to the rows of a class list.

There is one rule. A row gets a hand-in if all that is known of its author points to that row, and
no other hand-in may be the row's. Anything less is a doubt, and a row in doubt gets no mark.
Then the members of a team share what any of them handed in.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from arena.competition.names import name_key
from arena.competition.people import Person, id_key
from arena.files.roster import Listed
from arena.files.text import plain_words
from arena.marking.platforms import Delivered
from arena.marking.state import HandIn
from engine.text import listed, quote

_SHOWN = 5
_CANVAS_DUMMY = "studenttest"
_CAME_LATER = "They were enrolled after the snapshot. For a later upload, add --pick BOT:VERSION."


@dataclass(frozen=True)
class Student:
    """Someone on the class list, or who handed in, or both."""

    listed: Listed | None
    hand_in: HandIn | None
    doubt: str | None = None
    """Why it cannot be said which hand-in is theirs."""

    @property
    def name(self) -> str:
        person = self.listed.person if self.listed else Person()
        own = self._author.name
        return person.name or own or person.login or person.email or person.owner or person.id

    @property
    def id(self) -> str:
        return (self.listed.person.id if self.listed else "") or self._author.id

    @property
    def _author(self) -> Person:
        """As the hand-in has it, unless that may be their group or a team-mate."""
        row, own = self.listed, self.hand_in or HandIn("", "")
        if row and (row.person.team or _run_together(own.name) in map(_run_together, row.groups)):
            return Person()
        return Person(name=own.name, id=own.id)


@dataclass(frozen=True)
class _Claim:
    """That a hand-in is, or may be, the work of the person in a row."""

    row: Listed
    hand_in: HandIn
    id: str
    """The platform's for that person, if it gives one."""
    is_sure: bool


def join(
    people: Sequence[Listed], hand_ins: Sequence[HandIn], note: Callable[[str], None]
) -> list[Student]:
    """The class list in its order, and then the hand-ins that are surely nobody's on it."""
    index, by_row = _Index(people, hand_ins), defaultdict(list)
    authors = [(h, list(index.claims(h, author))) for h in hand_ins for author in h.authors]
    for claim in (claim for _, claims in authors for claim in claims):
        by_row[claim.row].append(claim)
    joined = {row: _settle(row, claims, note) for row, claims in by_row.items()}
    settled = {row for row, student in joined.items() if student.hand_in}
    unjoined = {
        h: None for h, own in authors if not any(c.is_sure and c.row in settled for c in own)
    }
    doubt = None
    if people and (strays := [h for h in unjoined if h.name != _CANVAS_DUMMY]):
        labels = listed((quote(hand_in.label) for hand_in in strays), "and")
        note(
            f"No one row of the class list surely fits {labels}. Until each has its row, nobody"
            " gets 0 for handing in nothing. Mend the list's names or ids, or add a Group column;"
            " for a hand-in that is no student's, add a row with its name and id. Then run this"
            " again with --roster."
        )
        doubt = f"No hand-in is surely theirs, but {_labels(strays)} may be."
    taken = {student.hand_in for student in joined.values()}
    joined |= _shared(people, joined)
    students = [joined.get(row) or Student(row, None, doubt) for row in people]
    return students + [Student(None, h, h.doubt) for h in unjoined if h not in taken]


def join_owners(
    people: Sequence[Listed],
    owners: Sequence[Delivered],
    hand_ins: Sequence[HandIn],
    has_teams: bool,
    note: Callable[[str], None],
) -> list[Student]:
    """As `join`, for an arena: by a row's owner, or else by its ids, and never by its name."""
    marked = {hand_in.name: hand_in for hand_in in hand_ins}
    by_name = {
        name_key(name): {owner.name: owner}
        for owner in owners
        for name in (owner.name, *(person.owner for person in owner.members))
    }
    teams = {name_key(o.name): {o.name: o} for o in owners if any(p.team for p in o.members)}
    by_id: defaultdict[str, dict[str, Delivered]] = defaultdict(dict)
    for owner in owners:
        for key in (key for person in owner.members for key in _ids(person)):
            by_id[key][owner.name] = owner
    fits = {
        row: by_name.get(name_key(row.person.owner))
        or {n: o for key in {*_ids(row.person), *row.ids} for n, o in by_id[key].items()}
        or teams.get(name_key(row.person.team), {})
        for row in people
    }
    rows_of = Counter(name for found in fits.values() for name in found)
    sure = {
        row: owner
        for row, found in fits.items()
        for owner in found.values()
        if len(found) == 1 and rows_of[owner.name] <= max(1, len(owner.members))
    }
    joined = {owner.name for owner in sure.values()}
    strays = [o for o in owners if o.name not in joined and (o.files or o.doubt)]
    whose = _labels(HandIn("", stray.name) for stray in strays) if strays else ""
    if people and strays:
        note(
            f"No one row of the class list surely fits {whose}, so nobody gets 0 for handing in"
            " nothing. If it is no absentee's, ban that owner, or give it a row in a --roster with"
            " an `owner` column."
        )

    def student(row: Listed | None, owner: Delivered | None) -> Student:
        if owner and owner.files:
            return Student(row, marked[owner.name], marked[owner.name].doubt)
        if owner and owner.doubt:
            return Student(row, None if row else HandIn("", owner.name), owner.doubt)
        if owner and owner.came_later:
            return Student(row, None, _CAME_LATER)
        if strays:
            return Student(row, None, f"No upload is surely theirs, but that of {whose} may be.")
        return Student(row, None)

    own = {row: student(row, owner) for row, owner in sure.items() if owner.files or owner.doubt}
    # An arena with teams knows who was in which. A sheet's column may be of another week.
    own |= {r: s for r, s in _shared(people, own).items() if not (has_teams and r in sure)}
    students = [own.get(row) or student(row, sure.get(row)) for row in people]
    return students + [student(None, owner) for owner in strays]


def _shared(people: Sequence[Listed], own: Mapping[Listed, Student]) -> dict[Listed, Student]:
    """What each member of a team gets, given what those who handed in would get alone."""
    teams, shared = defaultdict(list), dict[Listed, Student]()
    for row in people:
        if row.person.team:
            teams[name_key(row.person.team)].append(row)
    for rows in teams.values():
        students = [own[row] for row in rows if row in own]
        hand_ins = [student.hand_in for student in students if student.hand_in]
        hand_in = next(iter(hand_ins), None)
        doubt = next((student.doubt for student in students if student.doubt), None)
        if len({each.file_hash or each for each in hand_ins}) > 1:
            hand_in = None
            doubt = f"Their team handed in different files, of which {_labels(hand_ins)} may count."
        shared |= {row: Student(row, hand_in, doubt) for row in rows if students}
    return shared


def _ids(person: Person) -> set[str]:
    return {*map(id_key, (person.id, person.email, person.login))} - {""}


def names_agree(one: str, other: str) -> bool:
    """Whether one has every word of the other, which may be run together as Canvas does."""
    ours, theirs = plain_words(one).split(), plain_words(other).split()
    if ours[1:] and theirs[1:] and not {*ours} & {*theirs}:  # Ann Lee is not Joanne Leeson
        return False
    return all(w in "".join(theirs) for w in ours) or all(w in "".join(ours) for w in theirs)


def spellings(name: str) -> set[str]:
    """What two ways to write one name have in common: its words in any order, or run together."""
    words = plain_words(name).split()
    turns = ("".join(words[i:] + words[:i]) for i in range(len(words)))
    return {*turns, " ".join(sorted(words))} - {""}


def _settle(row: Listed, claims: Sequence[_Claim], note: Callable[[str], None]) -> Student:
    # Beside a hand-in that is surely theirs, one with an id that leaves a doubt is someone else's.
    rivals = latest = [claim for claim in claims if claim.is_sure or not claim.id] or claims
    if len({claim.id for claim in rivals} - {""}) <= 1:  # one person may send mended files
        latest = [c for c in rivals if c.hand_in.run == max(r.hand_in.run for r in rivals)]
    # A team may hand in the same files twice: under its own name, and under a member's.
    kinds = {(row.person.team and c.hand_in.file_hash) or c.hand_in for c in latest}
    if len(kinds) > 1 or not any(claim.is_sure for claim in latest):
        which = _labels(claim.hand_in for claim in latest)
        return Student(row, None, f"It is unclear whether {which} is theirs; check name and id.")
    hand_in = next(claim.hand_in for claim in latest if claim.is_sure)
    if earlier := [claim.hand_in for claim in rivals if claim.hand_in.run != hand_in.run]:
        note(f"For {row.person}, the newer {quote(hand_in.label)} counts, not {_labels(earlier)}.")
    return Student(row, hand_in, hand_in.doubt)


class _Index:
    """The rows of a class list, by each thing that a hand-in may be called."""

    def __init__(self, people: Sequence[Listed], hand_ins: Sequence[HandIn]) -> None:
        self._rows: dict[tuple[str, str], set[Listed]] = defaultdict(set)
        for row in people:
            name, login = row.person.name, row.person.login
            # Brightspace can put a login or an id before the name.
            names = (f"{before} {name}" for before in ("", login, row.person.id) if name)
            for kind, keys in {
                "id": row.ids,
                "handle": map(id_key, (row.person.owner, row.person.email.partition("@")[0])),
                "login": [id_key(login)],
                "name": set().union(*map(spellings, names)),
                "group": map(_run_together, row.groups),
            }.items():
                for key in filter(None, keys):
                    self._rows[kind, key].add(row)
        found = {a: self._find("id", [id_key(a.id)]) for h in hand_ins for a in h.authors if a.id}
        self._has_platform_ids = any(
            names_agree(author.name, row.person.name) for author in found for row in found[author]
        )
        # With no name to check, one number in a class may fit by chance.
        self._most_ids_fit = 2 * sum(map(bool, found.values())) > min(len(found), len(people))
        # GitHub Classroom's folders are ASSIGNMENT-LOGIN. A double surname's start is its own.
        starts = Counter(start for h in hand_ins for start, _ in _cuts(id_key(h.name)))
        self._assignments = {start for start in starts if starts[start] >= min(2, len(hand_ins))}

    def claims(self, hand_in: HandIn, author: Person) -> Iterator[_Claim]:
        name, id = id_key(author.name), id_key(author.id)
        by_id = self._find("id", [id, id_key(author.email)])
        by_name = self._find("name", spellings(author.name))
        if not id:  # a folder may be named by a login
            endings = (end for start, end in _cuts(name) if start in self._assignments)
            exact = self._find("id", [name]) | self._find("handle", [name])
            by_name |= exact or (set() if by_name else self._find("login", endings))
        if group := self._find("group", [together := _run_together(author.name)]):
            # Its id is the group's or one member's, and so says nothing.
            alike = {g.casefold() for r in group for g in r.groups if _run_together(g) == together}
            rows, id, is_sure = group | by_name, "", len(alike) == 1 and by_name in (set(), group)
        elif by_id:
            agreed = {r for r in by_id if name == id or names_agree(author.name, r.person.name)}
            fitting = by_id & by_name if by_name else agreed
            is_bare = id.isdecimal() and not (author.email or any(r.person.name for r in by_id))
            is_sure = len(fitting) == 1 and (self._most_ids_fit or not is_bare)
            rows = fitting if is_sure else by_id | by_name
        else:
            # Once the list is known to have the platform's ids, another id is another person.
            is_another = id and self._has_platform_ids and any(r.person.id for r in by_name)
            rows, is_sure = by_name, len(by_name) == 1 and not is_another
        return (_Claim(row, hand_in, id, is_sure) for row in sorted(rows, key=lambda r: r.row.line))

    def _find(self, kind: str, keys: Iterable[str]) -> set[Listed]:
        return {row for key in keys for row in self._rows.get((kind, key), ())}


def _cuts(name: str) -> list[tuple[str, str]]:
    return [(name[:i], name[i + 1 :]) for i, letter in enumerate(name) if letter == "-"]


def _run_together(name: str) -> str:
    return plain_words(name).replace(" ", "")


def _labels(hand_ins: Iterable[HandIn]) -> str:
    labels = list(dict.fromkeys(quote(hand_in.label) for hand_in in hand_ins))
    return listed([*labels[:_SHOWN], *["another"] * (len(labels) > _SHOWN)])
