"""Every read of stored data, for gRPC, the site and `--data`. Each takes the viewer.
May import storage and all below it.
"""
