"""The game on the wire. view.proto is compiled on import, so no generated code can go stale."""

import grpc

from arena.protocol.codec import Codec
from my_game.rules import TricksTable

# List any event classes of your own too: Codec(..., events=[Bid]).
CODEC = Codec(grpc.protos("my_game/view.proto").View, TricksTable)
