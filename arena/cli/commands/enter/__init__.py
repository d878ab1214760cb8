"""Enter it in an arena."""
