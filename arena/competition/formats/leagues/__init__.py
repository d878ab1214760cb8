"""The formats that rank bots by their scores: round robin, Swiss, gauntlet and race.
They import the plan, the tournament, the tally and the seeding."""
