"""Every RPC, found from the descriptors, tried by every kind of caller."""

import asyncio
import pkgutil
from importlib import import_module

import grpc
import pytest

import arena.v1
from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import bearer
from arena.server.serving import SERVICES
from arena.storage.accounts import owners, staff
from arena.v1.accounts_pb2 import RegisterRequest
from arena.v1.accounts_pb2_grpc import AccountServiceStub

ANYONE = {"stranger", "visitor", "owner", "bot", "admin", "assistant"}
READERS = ANYONE - {"stranger"}
OWNER, BOT, ADMIN, SITE = {"owner"}, {"bot"}, {"admin"}, {"site"}
RUNNER, STAFF = {"runner"}, {"admin", "assistant"}

# Written out here, apart from the code, so that a new RPC takes a decision in two places.
ALLOWED = {
    "PlayService.Play": BOT,
    "RunnerService.Run": RUNNER,
    "AccountService.GetArena": ANYONE,
    "AccountService.Register": ANYONE,
    "AccountService.Submit": OWNER,
    "AccountService.Invite": OWNER,
    "AccountService.Uninvite": OWNER,
    "AccountService.RollBack": OWNER,
    "AccountService.ListBots": OWNER,
    "AccountService.UpdateBot": OWNER | ADMIN,
    "AccountService.RotateToken": OWNER,
    "AccountService.ListIncidents": OWNER | STAFF,
    "AccountService.Challenge": OWNER,
    "AdminService.ListOwners": STAFF,
    "AdminService.SetBan": ADMIN,
    "AdminService.ResetToken": STAFF,
    "AdminService.EraseOwner": ADMIN,
    "AdminService.EraseRoster": ADMIN,
    "AdminService.RemoveMember": ADMIN,
    "AdminService.SetLadder": ADMIN,
    "AdminService.SetNotice": ADMIN,
    "AdminService.AddStaff": ADMIN,
    "AdminService.ListStaff": ADMIN,
    "AdminService.RevokeStaff": ADMIN,
    "AdminService.SetDeadline": STAFF,
    "UploadService.Upload": OWNER,
    "UploadService.GetUpload": OWNER | STAFF,
    "UploadService.GetCode": OWNER | STAFF,
    "UploadService.PruneCode": OWNER | ADMIN,
    "UploadService.ListLogs": OWNER | STAFF,
    "UploadService.ListHandIns": STAFF,
    "AdminService.ImportRoster": ADMIN,
    "AdminService.ListActs": STAFF,
    "OperationsService.GetMetrics": READERS | SITE,
    "RankingService.GetLeaderboard": READERS,
    "RankingService.GetMatch": READERS,
    "RankingService.ListMatches": READERS,
    "RankingService.ListSeasons": READERS,
    "RankingService.GetHeadToHead": READERS,
    "RankingService.GetRatingHistory": READERS,
    "RatingAdminService.VoidMatch": ADMIN,
    "RatingAdminService.RebuildRatings": ADMIN,
    "RatingAdminService.CloseSeason": ADMIN,
    "RatingAdminService.TakeSnapshot": ADMIN,
    "RatingAdminService.GetCollusionReport": STAFF,
    "TournamentService.ListTournaments": READERS,
    "TournamentService.GetTournament": READERS,
    "TournamentService.WatchTournament": READERS,
    "TournamentService.SignUp": OWNER,
    "TournamentService.WithdrawEntrant": OWNER | ADMIN,
    "TournamentService.PreviewTournament": ADMIN,
    "TournamentService.CreateTournament": ADMIN,
    "TournamentService.SteerTournament": ADMIN,
    "TournamentService.AdmitEntrant": ADMIN,
    "TournamentService.ReplayFixture": STAFF,
    "TournamentService.ReplayMissed": STAFF,
    "TournamentService.HostTournament": ADMIN,
    "TournamentService.ReportExit": ADMIN,
    "SiteService.GetPresence": SITE,
    "SiteService.ListTables": SITE,
    "SiteService.GetTable": SITE,
    "SiteService.Sit": SITE,
    "SiteService.GetSeat": SITE,
    "SiteService.MakeMove": SITE,
    "SiteService.Leave": SITE,
}
SERVED_BY_BOTS = {"BotService"}

METHODS = {
    f"{service.name}.{method.name}": f"/{service.full_name}/{method.name}"
    for module in pkgutil.iter_modules(arena.v1.__path__)
    if module.name.endswith("_pb2")
    for service in import_module(f"arena.v1.{module.name}").DESCRIPTOR.services_by_name.values()
    if service.name not in SERVED_BY_BOTS
    for method in service.methods
}


async def answer(rig, path, token):
    """Sends bytes that are no message. Whoever gets past the door is told so, and nothing runs."""
    with pytest.raises(Refusal) as refused:
        await rig.call(lambda *a, **k: drained(rig, path, *a, **k), b"\xff", token)
    return refused.value.reason


async def drained(rig, path, request, metadata):
    return [reply async for reply in rig.channel.unary_stream(path)(request, metadata=metadata)]


async def answers(rig, token):
    found = await asyncio.gather(*(answer(rig, path, token) for path in METHODS.values()))
    return dict(zip(METHODS, found, strict=True))


def test_every_rpc_in_the_protocol_is_served_and_has_its_callers_listed():
    assert METHODS.keys() == ALLOWED.keys()
    served = {service.descriptor.name for service in SERVICES}
    assert served == {name.partition(".")[0] for name in METHODS}


@pytest.mark.parametrize("who", sorted(ANYONE | SITE | RUNNER))
async def test_every_rpc_admits_its_own_callers_and_no_others(open_rig, who):
    rig = await open_rig("[access]\nsign_in_required = true" if who != "visitor" else "")
    owner = await rig.register("ann")
    tokens = {"owner": owner, "bot": await rig.submit(owner, "a"), "admin": await rig.admin_token()}
    tokens["site"] = rig.arena.site_key
    for role in staff.StaffRole:
        tokens[role] = await rig.arena.store.write(staff.add, f"the {role}", role)
    refusal = Reason.NOT_ALLOWED if who in tokens else Reason.BAD_TOKEN
    assert await answers(rig, tokens.get(who)) == {
        name: Reason.BAD_REQUEST if who in callers else refusal for name, callers in ALLOWED.items()
    }


async def test_no_rpc_admits_an_unknown_token_or_a_banned_owner_or_their_bot(rig):
    owner = await rig.register("ann")
    bot, store = await rig.submit(owner, "a"), rig.arena.store
    await store.write(owners.set_banned, owners.find_owner(store.reader, "ann").id, True)
    assert set((await answers(rig, "owner_0")).values()) == {Reason.BAD_TOKEN}
    for token in (owner, bot):
        assert set((await answers(rig, token)).values()) == {Reason.BANNED}


async def test_the_site_and_nobody_else_may_say_which_address_a_call_is_for(open_rig):
    rig = await open_rig("[limits]\nregistrations_an_address = 1")

    def register(name, visitor, key=rig.arena.site_key):
        with ArenaClient(rig.arena.local_address, site_key=key, visitor=visitor) as client:
            try:
                client.accounts.Register(RegisterRequest(owner=name))
            except Refusal as refusal:
                return refusal.reason
        return None

    for name, visitor, expected in (
        ("a", "192.0.2.1", None),
        ("b", "192.0.2.2", None),
        ("c", "192.0.2.1", Reason.LIMIT_REACHED),
        ("d", "::ffff:192.0.2.2", Reason.LIMIT_REACHED),
        ("e", "2001:db8:0:1::1", None),
        ("f", "2001:db8:0:1::2", Reason.LIMIT_REACHED),
        ("g", "2001:db8:0:2::1", None),
        ("h", "née\n", None),
    ):
        assert await asyncio.to_thread(register, name, visitor) is expected, name
    assert await asyncio.to_thread(register, "i", "192.0.2.3", "a-guess") is Reason.NOT_ALLOWED

    keyless = (*bearer(await rig.admin_token()), ("arena-visitor", "192.0.2.4"))
    with pytest.raises(grpc.RpcError, match="only the arena's site"):
        await AccountServiceStub(rig.channel).Register(RegisterRequest(owner="j"), metadata=keyless)
