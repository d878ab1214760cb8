"""How a bot reaches an arena: by dialling in, by being called, or through a relay."""
