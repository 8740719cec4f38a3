from tests.bot.ops.conftest import cli, payment

__all__ = ["cli", "payment"]
