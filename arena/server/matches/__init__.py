"""Who is online, who sits with whom, and the matches under way."""
