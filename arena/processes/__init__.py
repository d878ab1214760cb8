"""Starting, watching and ending child processes. Imports only the engine."""
