"""What an operator does to an install: check it, back it up, move it, and prune it."""
