"""Engine and referee values to and from protobuf, and the gRPC settings that both ends share.

May import referee, v1 and engine.
"""
