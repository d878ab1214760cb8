"""Starting, watching and ending child processes, and the sandbox. Imports only the engine."""
