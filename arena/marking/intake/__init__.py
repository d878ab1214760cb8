"""From what a platform delivers to a folder for each student, with a bot that is ready to play."""
