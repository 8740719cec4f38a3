"""What the commands share: options as fields, signals, the spinner and exit codes."""

import itertools
import logging
import os
import signal
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from agent_client._settings import log
from agent_client.errors import Expired, Rejected, SignoffError, Unreachable

EXIT_CODES: dict[type[SignoffError], int] = {Rejected: 77, Expired: 75, Unreachable: 69}
NOT_APPROVED = 70
USAGE = 2


class Signalled(BaseException):
    """Raised on a signal. It ends a wait as Ctrl-C does, so that the request is withdrawn."""


def fields_of(options: Namespace) -> dict[str, Any]:
    from agent_client._request_fields import Fields

    given = vars(options).items()
    fields = {k: v for k, v in given if k in Fields.__optional_keys__ and v is not None}
    return fields | {"context": dict(fields.get("context", ()))}


def on_signals(names: str, handler: Callable[[int], None]) -> None:
    for name in names.split():
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:  # as `nohup` leaves it
            signal.signal(number, lambda received, _: handler(received))


def stop_on_signals() -> None:
    def stop(number: int) -> None:
        raise Signalled(number)

    on_signals("SIGINT SIGTERM SIGHUP", stop)


def exit_code_of(command: Callable[[], int]) -> int:
    stop_on_signals()
    try:
        return command()
    except SignoffError as error:
        say(str(error))
        return EXIT_CODES.get(type(error), NOT_APPROVED)
    except Signalled as stopped:
        say("interrupted")
        return 128 + int(stopped.args[0])


def say(text: str) -> None:
    """One line on standard error, escaped so that a reviewer's text cannot control a terminal."""
    inert = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    print(f"signoff: {inert}", file=sys.stderr, flush=True)


@contextmanager
def spinner() -> Iterator[None]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    done, started = threading.Event(), time.monotonic()

    def spin() -> None:
        frames = itertools.cycle("|/-\\")
        while not done.wait(0.15):
            minutes, seconds = divmod(int(time.monotonic() - started), 60)
            line = f"\r{next(frames)} Waiting in Slack, {minutes}:{seconds:02} (Ctrl-C withdraws)"
            print(line, end="", file=sys.stderr, flush=True)
        print("\r\033[K", end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=spin, daemon=True)
    above = logging.StreamHandler()  # warnings clear the spinner's line, and the rest is left out
    above.setFormatter(logging.Formatter("\r\033[K%(message)s"))
    log.addHandler(above)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        log.removeHandler(above)
