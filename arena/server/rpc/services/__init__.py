"""The gRPC services of proto/arena/v1. They check requests and shape replies.

May import the rest of the server, apart from `serving`.
"""
