"""The game on the wire. view.proto is compiled on import."""

import grpc

from arena.protocol.codec import Codec
from kuhn_poker.rules import KuhnTable

CODEC = Codec(grpc.protos("kuhn_poker/view.proto").View, KuhnTable)
