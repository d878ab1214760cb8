"""What a notebook needs: an event loop beside its own, replays in a cell, and `lab.enter`."""
