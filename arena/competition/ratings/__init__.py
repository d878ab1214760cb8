"""A rating, the log that ratings are folded from, ranks, and the test for collusion. No I/O."""
