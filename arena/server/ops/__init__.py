"""What the arena says about itself: its log, and why a bot is not playing."""
