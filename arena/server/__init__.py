"""The referee process: gRPC services, connections, scheduling and limits. Start at `serving`.

May import sdk (to start house bots), storage, and all below them; never the site or the lab.
"""
