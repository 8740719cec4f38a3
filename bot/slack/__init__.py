"""Everything that knows Slack: its API, who is who there, and what people see."""
