"""See results."""
