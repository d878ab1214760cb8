"""The site as a server: its process, the door for every request, and who is visiting."""
