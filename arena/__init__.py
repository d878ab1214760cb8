"""Card Arena: referee, server, SDK and command line. docs/architecture.md is the map.

This file imports nothing, so that `arena.sdk` loads without the server.
"""
