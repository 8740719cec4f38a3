"""`signoff doctor`: checks an install, and gives the remedy for each fault."""
