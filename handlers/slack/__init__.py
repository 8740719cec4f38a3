"""Bolt's listeners, and the two ways that Slack reaches them."""
