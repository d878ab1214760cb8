"""The reply to each RPC that only reads stored data. A stopped arena's folder gives them too."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from google.protobuf.message import Message

from arena.competition.formats.places import Standing
from arena.competition.people import DETAILS, Person
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_RESPONSE_BYTES
from arena.protocol.wire import terms_to_proto
from arena.queries import boards, matches, tournaments
from arena.queries.lookups import find_bot, find_own_bot, find_pool, find_snapshot, find_tournament
from arena.queries.messages import Readers, as_message
from arena.queries.paging import Pager
from arena.queries.reader import Reader, Role
from arena.queries.uploads import counted_upload, find_upload, had_upload, report
from arena.records.match_json import to_json
from arena.storage import audit_log
from arena.storage.accounts import divisions, roster, staff, uploads
from arena.storage.accounts.owners import owners_where
from arena.storage.matches import collusion, head_to_head, incidents
from arena.storage.matches.pool_terms import terms_to_mark
from arena.storage.ratings import history, seasons, snapshots
from arena.v1 import accounts_pb2, admin_pb2, rating_admin_pb2, tournaments_pb2, uploads_pb2
from arena.v1 import rankings_pb2 as pb

_TOURNAMENTS_A_PAGE = 50
_CODE_A_REPLY = 1 << 20


def get_leaderboard(reader: Reader, request: pb.GetLeaderboardRequest) -> pb.GetLeaderboardResponse:
    board = boards.board(reader, find_pool(reader, request.pool), request.season, request.snapshot)
    board = board.narrowed(request.division)
    authors = boards.authors(reader, board) if request.with_authors else []
    return as_message(pb.GetLeaderboardResponse, board, authors=authors)


def list_seasons(reader: Reader, request: pb.ListSeasonsRequest) -> Message:
    pool = find_pool(reader, request.pool).name
    closed, taken = seasons.closed(reader.db, pool), snapshots.of_pool(reader.db, pool)
    return as_message(pb.ListSeasonsResponse, seasons=closed, snapshots=taken)


def get_head_to_head(reader: Reader, request: pb.GetHeadToHeadRequest) -> Message:
    bot, other = (find_bot(reader, request.pool, name) for name in (request.bot, request.other))
    pair = reader.db, bot, other, reader.sees_private
    found = head_to_head.head_to_head(*pair)
    versions = head_to_head.by_version(*pair) if request.by_version else []
    return as_message(pb.GetHeadToHeadResponse, head_to_head=found, versions=versions)


def get_rating_history(reader: Reader, request: pb.GetRatingHistoryRequest) -> Message:
    bot, most = find_bot(reader, request.pool, request.bot), request.points or history.POINTS
    found = history.bot_history(reader.db, bot, request.version or None, most)
    return as_message(pb.GetRatingHistoryResponse, versions=found)


def get_match(reader: Reader, request: pb.GetMatchRequest) -> Message:
    reply = pb.GetMatchResponse(json=json.dumps(to_json(matches.find_match(reader, request.id))))
    if reply.ByteSize() > MAX_RESPONSE_BYTES:
        raise Refusal(Reason.LIMIT_REACHED, "that match is too large to send", "use `arena export`")
    return reply


def list_matches(reader: Reader, request: pb.ListMatchesRequest) -> Message:
    if not (request.pool or reader.viewer.owner or reader.viewer.is_staff):
        raise Refusal(Reason.BAD_REQUEST, "name the bot's pool, or give its owner's token")
    bot = (find_bot if request.pool else find_own_bot)(reader, request.pool, request.bot)
    pager = Pager.of(request.page_size, request.page_token)
    found, more = matches.page(reader, pager, matches.of_bot(reader, bot))
    links = {"ListedMatch.replay_url": lambda match: reader.config.server.replay_url(match.id)}
    return as_message(pb.ListMatchesResponse, bot, links, matches=found, next_page_token=more)


def list_tournaments(reader: Reader, request: tournaments_pb2.ListTournamentsRequest) -> Message:
    pager = Pager.of(request.page_size, request.page_token, _TOURNAMENTS_A_PAGE)
    found, more = tournaments.newest(reader, pager)
    reply = tournaments_pb2.ListTournamentsResponse
    return as_message(reply, tournaments=found, next_page_token=more)


def get_tournament(reader: Reader, request: tournaments_pb2.GetTournamentRequest) -> Message:
    found = tournaments.detail(reader, find_tournament(reader, request.tournament))
    summary, members = found.summary, found.stored.members
    people = {
        row.bot: roster.people_behind(reader.db, row.owner, members[row.bot].people)
        for row in found.standings
        if row.owner
    }

    def of_person(detail: str, row: Standing) -> str | None:
        return getattr(Person.joined(own), detail) if (own := people.get(row.bot)) else None

    more: Readers = {
        "Stage.terms": lambda stage: summary.terms_of(stage.number),
        "Standing.version": lambda row: summary.started_at and members[row.bot].version.number,
        "Standing.file_hash": lambda row: members[row.bot].file_hash,
        "Standing.people": lambda row: people.get(row.bot),
        **{f"Standing.{key}": partial(of_person, key) for key in DETAILS},
    }
    reply = tournaments_pb2.GetTournamentResponse
    fixtures = found.fixtures() if request.with_fixtures else []
    return as_message(reply, found, more, tournament=summary, fixtures=fixtures)


def list_incidents(reader: Reader, request: accounts_pb2.ListIncidentsRequest) -> Message:
    bot = find_own_bot(reader, request.pool, request.bot)
    pager = Pager.of(request.page_size, request.page_token)
    found, more = pager.cut(
        incidents.newest_first(reader.db, bot.bot_id, reader.sees_private, pager.to_read, pager.key)
    )
    return as_message(accounts_pb2.ListIncidentsResponse, incidents=found, next_page_token=more)


def get_upload(reader: Reader, request: uploads_pb2.GetUploadRequest) -> Message:
    return report(reader.db, find_upload(reader, request.pool, request.bot, request.version))


def get_code(reader: Reader, request: uploads_pb2.GetCodeRequest) -> Message:
    version = find_upload(reader, request.pool, request.bot, request.version)
    data = uploads.piece(reader.db, version.id, request.offset, _CODE_A_REPLY)
    return uploads_pb2.GetCodeResponse(data=data)


def list_logs(reader: Reader, request: uploads_pb2.ListLogsRequest) -> Message:
    bot = find_own_bot(reader, request.pool, request.bot)
    pager = Pager.of(request.page_size, request.page_token)
    which = bot.bot_id, request.match_id, reader.sees_private
    found, more = pager.cut(uploads.logs(reader.db, *which, pager.to_read, pager.key))
    return as_message(uploads_pb2.ListLogsResponse, logs=found, next_page_token=more)


def list_hand_ins(reader: Reader, request: uploads_pb2.ListHandInsRequest) -> Message:
    db, pool = reader.db, find_pool(reader, request.pool)
    snapshot = find_snapshot(reader, pool.name, request.snapshot) if request.snapshot else None
    pager = Pager.of(request.page_size, request.page_token)
    page = "id in (select id from owners where key not null and id > ? order by id limit ?)"
    owners, more = pager.cut(owners_where(db, page, pager.key or 0, pager.to_read))
    terms = terms_to_mark(db, pool.name, pool.terms, snapshot.taken_at if snapshot else None)
    reply = uploads_pb2.ListHandInsResponse(
        next_page_token=more,
        terms=terms_to_proto(terms),
        snapshot=snapshot.name if snapshot else "",
        has_teams=snapshots.has_teams(db, snapshot),
    )
    for owner in owners:
        counted = counted_upload(db, pool.name, owner.id, snapshot)
        members = snapshots.members_of(db, owner, snapshot)
        has_bots = bool(counted.bots or counted.doubt)
        if counted.bots and counted.doubt and not members:
            counted.doubt = "The team has broken up, and the arena does not know who was in it."
        # With no roster, invited team-mates get a row each.
        if not (has_bots and members != [owner] and roster.is_empty(db)):
            members = [member for member in members if roster.is_on(db, member.id)]
        if members or (has_bots and not owner.banned):
            if not has_bots and had_upload(db, pool.name, owner.id, snapshot):
                counted.doubt = "Their upload has since been erased, with the last of its team."
            counted.came_later = snapshots.came_later(db, owner, snapshot)
            counted.owner, people = owner.name, boards.people_in(reader, owner, members)
            counted.people.extend(as_message(admin_pb2.Person, each) for each in people)
            reply.hand_ins.append(counted)
    return reply


def list_owners(reader: Reader, request: admin_pb2.ListOwnersRequest) -> Message:
    pager = Pager.of(request.page_size, request.page_token)
    found, more = pager.cut(roster.owner_details(reader.db, pager.to_read, pager.key))
    joined: Readers = {
        f"OwnerDetails.{key}": partial(lambda key, o: getattr(Person.joined(o.members), key), key)
        for key in DETAILS
    }
    given = {"owners": found, "next_page_token": more, "divisions": divisions.columns(reader.db)}
    return as_message(admin_pb2.ListOwnersResponse, None, joined, **given)


def list_acts(reader: Reader, request: admin_pb2.ListActsRequest) -> Message:
    pager = Pager.of(request.page_size, request.page_token)
    found, more = pager.cut(audit_log.newest_first(reader.db, pager.to_read, pager.key))
    return as_message(admin_pb2.ListActsResponse, acts=found, next_page_token=more)


def list_staff(reader: Reader, request: admin_pb2.ListStaffRequest) -> Message:
    everyone = staff.everyone(reader.db)
    return admin_pb2.ListStaffResponse(staff=[admin_pb2.Staff(**asdict(one)) for one in everyone])


def get_collusion_report(
    reader: Reader, request: rating_admin_pb2.GetCollusionReportRequest
) -> Message:
    report = collusion.collusion_report(reader.db, find_pool(reader, request.pool).name)
    return as_message(rating_admin_pb2.GetCollusionReportResponse, report)


READS: dict[str, tuple[Role, Callable[[Reader, Any], Message]]] = {
    "GetLeaderboard": (Role.READER, get_leaderboard),
    "ListSeasons": (Role.READER, list_seasons),
    "GetHeadToHead": (Role.READER, get_head_to_head),
    "GetRatingHistory": (Role.READER, get_rating_history),
    "GetMatch": (Role.READER, get_match),
    "ListMatches": (Role.READER, list_matches),
    "ListTournaments": (Role.READER, list_tournaments),
    "GetTournament": (Role.READER, get_tournament),
    "ListIncidents": (Role.OWNER | Role.STAFF, list_incidents),
    "GetUpload": (Role.OWNER | Role.STAFF, get_upload),
    "GetCode": (Role.OWNER | Role.STAFF, get_code),
    "ListLogs": (Role.OWNER | Role.STAFF, list_logs),
    "ListHandIns": (Role.STAFF, list_hand_ins),
    "ListOwners": (Role.STAFF, list_owners),
    "ListActs": (Role.STAFF, list_acts),
    "ListStaff": (Role.ADMIN, list_staff),
    "GetCollusionReport": (Role.STAFF, get_collusion_report),
}
"""By the RPC's name: who may ask, and the answer."""
