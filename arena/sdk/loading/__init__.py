"""From the text `BOT` to something that can play: a Python class, or a program."""
