"""Where a series of matches is played: on every core, on Ray, or in a local arena."""
