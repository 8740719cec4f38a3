"""`signoff stats`: what was asked and decided, for a terminal, a page and Slack."""
