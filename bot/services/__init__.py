"""What handlers call, and the loops that run commands by themselves."""
