"""What a person can do and look at in Slack."""
