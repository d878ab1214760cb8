"""The bot author's workshop: local play, checks, duels and the training environment.

May import server, sdk, sample_bots and all below them; never the site or the command line.
"""
