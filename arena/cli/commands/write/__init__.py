"""Write a bot."""
