"""`arena tournament`. Each works on a folder with `--data`, or on an arena with `--server`."""
