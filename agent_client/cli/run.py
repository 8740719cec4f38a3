"""`signoff-agent run -- COMMAND`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from agent_client._gated_call import Permit
from agent_client.cli._terminal import USAGE, exit_code_of, fields_of, on_signals, say, spinner

SCHEMA = {
    "type": "object",
    "properties": {
        "command": {"type": "array", "items": {"type": "string"}, "minItems": 1, "readOnly": True}
    },
}
CANNOT_START, NOT_FOUND = 126, 127  # as in shells


def main(options: Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        say("name a command, as in: signoff-agent run -- terraform apply")
        return USAGE
    if not shutil.which(command[0]):
        exists = os.sep in command[0] and Path(command[0]).exists()
        why = "not executable" if exists else "no such program"
        say(f"{command[0]}: {why}, so nobody was asked")
        return CANNOT_START if exists else NOT_FOUND
    return exit_code_of(lambda: _gated(command, options))


def _gated(command: list[str], options: Namespace) -> int:
    def adopt(edited: dict[str, Any]) -> None:
        words = edited.get("command")
        if not (isinstance(words, list) and words and all(isinstance(w, str) for w in words)):
            raise ValueError("command must be a list of strings")
        command[:] = words

    fields = fields_of(options)
    fields["context"]["cwd"] = str(Path.cwd())
    fields |= {"action": options.action, "args": {"command": command}, "schema": SCHEMA}
    # The arguments stay out of a log, since a CI job's may hold secrets.
    say(f"asking for approval to run {shlex.join(command if sys.stderr.isatty() else command[:1])}")
    with spinner():
        permit = Permit(None, fields, adopt).acquire().result()
    request = permit.request
    who = ", ".join(vote.name for vote in request.votes) or request.decided_by
    say(f"approved by {who}" + (", with an edited command" if request.edited else ""))
    with permit:
        code = _execute(command)
        permit.failure = f"exit code {code}" if code else None
    return code


def _execute(command: list[str]) -> int:
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int) -> None:
        if child is None:
            early.append(number)
        elif not _came_from_terminal(number):
            child.send_signal(number)

    on_signals("SIGINT SIGTERM SIGHUP SIGQUIT SIGUSR1 SIGUSR2", pass_on)
    try:
        # Descriptors that the shell opened for the command, as in <(...), stay open.
        child = subprocess.Popen(command, close_fds=False)
    except (OSError, ValueError) as error:
        say(f"the command could not start: {error}")
        return NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_START
    for number in early:
        child.send_signal(number)
    code = child.wait()
    return 128 - code if code < 0 else code


def _came_from_terminal(number: int) -> bool:
    """A terminal signals the command itself, and many take a second Ctrl-C as "abort now"."""
    if signal.Signals(number).name not in ("SIGINT", "SIGQUIT"):
        return False
    if os.name == "nt":
        return True
    try:
        with Path(os.ctermid()).open("rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
