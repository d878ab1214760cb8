"""Tournament formats, as pure functions of what has been stored. Start at `progress`.
No I/O; imports only `arena.referee` and `engine`."""
