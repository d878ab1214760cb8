"""`arena check`: plays a bot in an arena of its own, through an `Interceptor`."""
