"""Where owners register and enter their bots."""

from hmac import compare_digest

from arena.competition.names import check_name, name_key
from arena.protocol.errors import Reason, Refusal
from arena.protocol.wire import terms_to_proto
from arena.sdk.sources import sample_names
from arena.server.callers import Caller, Role
from arena.server.config import Registration
from arena.server.rpc import Service, rpc
from arena.storage import accounts
from arena.v1 import accounts_pb2 as pb
from engine.errors import quote

DESCRIPTION_LIMIT = 500

_ROLES = {Role.OWNER: pb.ROLE_OWNER, Role.BOT: pb.ROLE_BOT, Role.ADMIN: pb.ROLE_ADMIN}


class AccountService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["AccountService"]

    @rpc(Role.ANYONE)
    async def get_arena(self, request: pb.GetArenaRequest, caller: Caller) -> pb.GetArenaResponse:
        config = self.arena.config
        pools = config.all_pools.values() if caller.role in Role.READER else ()
        return pb.GetArenaResponse(
            name=config.name,
            pools=[pb.Pool(name=pool.name, terms=terms_to_proto(pool.terms)) for pool in pools],
            registration=pb.Registration.Value(f"REGISTRATION_{config.access.registration.name}"),
            sign_in_required=config.access.sign_in_required,
            ladder_stopped=self.arena.ladder.stopped or "",
            role=_ROLES.get(caller.role, pb.ROLE_UNSPECIFIED),
            caller=caller.name,
        )

    @rpc(Role.ANYONE)
    async def register(self, request: pb.RegisterRequest, caller: Caller) -> pb.RegisterResponse:
        self._check_may_register(request.invite_code.strip())
        name = check_name(request.owner, "owner name")
        return pb.RegisterResponse(token=await self.arena.store.write(accounts.add_owner, name))

    @rpc(Role.OWNER)
    async def submit(self, request: pb.SubmitRequest, caller: Caller) -> pb.SubmitResponse:
        assert caller.owner
        arena = self.arena
        pool, name = arena.config.pool(request.pool), check_name(request.bot, "bot name")
        if name_key(name) in {*sample_names(), "stand-in"}:
            raise Refusal(
                Reason.NAME_TAKEN, f"the house keeps the name {quote(name)}; choose another"
            )
        if request.endpoint:
            raise Refusal(Reason.ENDPOINT_REFUSED, "this arena calls no bots; dial in instead")
        description = _description(request.description) if request.HasField("description") else None
        version, token = await arena.store.write(
            accounts.submit, arena.rater, caller.owner.id, pool.name, name, None, description
        )
        arena.lobby.refresh(lambda other: other.bot_id == version.bot_id)
        return pb.SubmitResponse(token=token, version=version.number)

    def _check_may_register(self, code: str) -> None:
        access = self.arena.config.access
        if access.registration is Registration.ROSTER:
            why = "this arena takes only its roster; ask the organiser for your token"
            raise Refusal(Reason.REGISTRATION_CLOSED, why)
        invited = any(compare_digest(code.encode(), c.encode()) for c in access.invite_codes)
        if access.registration is Registration.INVITE and not invited:
            why = "that invite code is wrong" if code else "this arena needs an invite code"
            raise Refusal(Reason.REGISTRATION_CLOSED, f"{why}; ask the organiser for one")


def _description(text: str) -> str:
    if len(text) > DESCRIPTION_LIMIT:
        why = f"the description is too long; the limit is {DESCRIPTION_LIMIT} characters"
        raise Refusal(Reason.BAD_REQUEST, why)
    return " ".join(text.split())
