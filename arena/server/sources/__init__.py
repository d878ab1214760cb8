"""What asks for matches, apart from tournaments: ladder, trials, challenges and people."""
