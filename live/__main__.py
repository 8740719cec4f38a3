"""`make live`: about ten minutes, with Slack open beside the terminal."""

import argparse
import asyncio
import io
import sys
import threading
from contextlib import suppress

from bot.errors import SlackFault
from bot.policy.names import normalise_channel, normalise_person
from bot.settings import SettingsError, load_settings
from handlers import logs
from live.checks import CHECKS
from live.run import run
from live.session import CannotStart, Failed, Skipped


class Terminal:
    """The owner, at the keyboard. The server goes on working while they think."""

    async def do(self, instruction: str) -> None:
        await self._choose(f"{instruction}\n[Enter when done, s to skip]", ("",))

    async def agrees(self, question: str) -> bool:
        answer = await self._choose(f"{question}\n[y, n, s to skip]", ("y", "yes", "n", "no"))
        return answer.startswith("y")

    async def _choose(self, prompt: str, choices: tuple[str, ...]) -> str:
        while True:
            answer = await self.read("   " + prompt.replace("\n", "\n   "))
            if answer is None or answer.lower() in ("s", "skip"):
                raise Skipped("You gave no answer.")
            if answer.lower() in choices:
                return answer.lower()

    async def read(self, prompt: str) -> str | None:
        """None at the end of input. A thread of the loop's own would outlast Ctrl-C."""
        print(prompt, end=" ", flush=True)
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

        def wait() -> None:
            line = io.FileIO(sys.stdin.fileno(), closefd=False).readline()
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(lines.put_nowait, line)

        threading.Thread(target=wait, daemon=True).start()
        line = await lines.get()
        return line.decode(errors="replace").strip() if line else None


async def main(given: argparse.Namespace) -> int:
    settings, owner = load_settings(), Terminal()
    logs.configure("error", "text")
    channel = given.channel or await owner.read("A quiet channel that you and the bot are in:")
    person = given.person or await owner.read("Your e-mail address in Slack:")
    if not channel or not person:
        raise CannotStart("Give a channel and your e-mail address.")
    try:
        channel = normalise_channel(channel if channel.isupper() else f"#{channel.lstrip('#')}")
        person = normalise_person(person)
    except ValueError as error:
        raise CannotStart(f"{error}.") from None
    checks = [check for check in CHECKS if not given.only or check.__name__ in given.only]
    results = set((await run(settings, owner, channel, person, checks)).values())
    return 1 if "FAILED" in results else 3 if "skipped" in results else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m live", description=__doc__)
    parser.add_argument("--channel", help="where the test's cards go: a name or an id")
    parser.add_argument("--person", help="the e-mail address of whoever clicks")
    names = [check.__name__ for check in CHECKS]
    parser.add_argument("--only", nargs="+", choices=names, help="run just these checks")
    try:
        sys.exit(asyncio.run(main(parser.parse_args())))
    except (CannotStart, Failed, SettingsError, SlackFault) as error:
        print(error.remedy() if isinstance(error, SlackFault) else error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
