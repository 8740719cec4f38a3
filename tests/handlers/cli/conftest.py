from tests.bot.conftest import folder
from tests.bot.ops.conftest import cli, payment

__all__ = ["cli", "folder", "payment"]
