from tests.bot.ops.conftest import cli, payment
from tests.bot.policy.conftest import folder

__all__ = ["cli", "folder", "payment"]
