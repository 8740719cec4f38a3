from tests.bot.insights.conftest import command
from tests.bot.ops.conftest import cli, payment
from tests.bot.policy.conftest import folder

__all__ = ["cli", "command", "folder", "payment"]
