"""An owner's pages: signing up, entering a bot, and looking after it.
Every change is a call to the referee with the owner's own token."""
