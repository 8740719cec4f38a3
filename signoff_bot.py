"""Starts the `signoff` command.

An application may have its own `bot`, `handlers` or `storage`. So a wheel keeps the server's
packages in a folder that is on no environment's path, and only this command looks there.
"""

import sys
from pathlib import Path


def main() -> None:
    here = Path(__file__).parent
    private = here / "signoff_bot.server"
    sys.path.insert(0, str(private if private.is_dir() else here))  # a checkout has them beside it

    from handlers import cli

    cli.main()
