"""What the arena says about itself: its log, its metrics, and why a bot is not playing."""
