"""The caller's end of the services: one client, the choice of arena, and saved logins.
May import queries, storage and all below them; never the server.
"""
