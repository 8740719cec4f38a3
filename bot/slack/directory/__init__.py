"""Who and where the policy's names are in Slack."""

from bot.slack.directory.directory import PATIENCE, Directory

__all__ = ["PATIENCE", "Directory"]
