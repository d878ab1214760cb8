"""Handmaiden on the wire."""

from arena.protocol.codec import Codec
from arena.v1.handmaiden_pb2 import HandmaidenView
from engine.handmaiden import HandmaidenTable

CODEC = Codec(HandmaidenView, HandmaidenTable)
