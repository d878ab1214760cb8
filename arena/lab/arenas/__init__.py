"""What needs a whole arena of one's own: local tournaments, the demo and the bench."""
