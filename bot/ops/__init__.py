"""What an operator does to an install: back it up, move it, prune it, and resend what failed."""
