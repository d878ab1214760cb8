import json

import pytest

from arena.protocol.errors import Reason, Refusal
from arena.records.match_json import to_json
from arena.v1.rankings_pb2 import GetMatchRequest
from arena.v1.rankings_pb2_grpc import RankingServiceStub


async def get_match(rig, match_id, token=None):
    method = RankingServiceStub(rig.channel).GetMatch
    return json.loads((await rig.call(method, GetMatchRequest(id=match_id), token)).json)


async def test_anyone_gets_a_finished_match_as_it_is_exported(rig):
    match = await rig.table(await rig.bot("ada"), None, deals=1).result()
    assert await get_match(rig, match.id) == to_json(match)


async def test_a_private_match_and_one_under_way_look_like_no_match(rig):
    player, token = await rig.enter("ada")
    await rig.peer(token)
    under_way = rig.table(player, None).match
    private = await rig.table(await rig.bot("bo"), None, deals=1, private=True).result()
    for caller in (None, token, await rig.register("cy")):
        for match_id in (private.id, under_way.id, "unknown"):
            with pytest.raises(Refusal, match=f'there is no match "{match_id}"') as refused:
                await get_match(rig, match_id, caller)
            assert refused.value.reason is Reason.NOT_FOUND
    assert await get_match(rig, private.id, await rig.admin_token()) == to_json(private)
