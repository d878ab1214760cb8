"""The formats in which a bot that loses goes out: knockout and double elimination.
They import the plan, the tournament and the seeding."""
