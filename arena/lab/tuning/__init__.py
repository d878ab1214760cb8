"""A search for a bot's best settings, with Optuna, and a duel that checks what it found."""
