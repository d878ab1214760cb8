"""Farmer Henry on the wire."""

from arena.protocol.codec import Codec
from arena.v1.farmer_henry_pb2 import FarmerHenryView
from engine.farmer_henry import FarmerHenryTable

CODEC = Codec(FarmerHenryView, FarmerHenryTable)
