"""`arena check`: a bot in an arena of its own, or a game in one file under random play."""
