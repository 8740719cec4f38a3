"""Who and where the policy's names are in Slack."""

from bot.slack.directory.directory import Directory

__all__ = ["Directory"]
