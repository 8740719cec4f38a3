"""Putting a policy in force, from its file or from Slack, and showing it to admins."""
