"""Everything that knows Slack: its API, who is who there, and what the cards look like."""
