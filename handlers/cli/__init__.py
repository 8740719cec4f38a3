"""The `signoff` command. Each file here is named after the command that it holds.

A command imports the server's code inside its function, so that `--help` stays quick.
"""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from agent_client._version import VERSION
from handlers.cli import (
    audit,
    backup,
    copy,
    demo,
    doctor,
    export,
    init,
    keys,
    outbox,
    policy,
    policy_replay,
    policy_tune,
    policy_versions,
    prune,
    requests,
    restore,
    serve,
    stats,
)
from handlers.cli._running import Commands

app = typer.Typer(
    cls=Commands,
    help="Signoff stands between AI agents and their risky actions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so tokens
)
app.command()(demo.demo)
app.command()(init.init)
app.command()(doctor.doctor)
app.command()(serve.serve)
app.add_typer(keys.app, name="keys")
app.add_typer(requests.app, name="requests")
app.add_typer(audit.app, name="audit")
app.add_typer(policy.app, name="policy")
policy.app.command()(policy_replay.replay)
policy.app.command()(policy_tune.tune)
policy.app.command()(policy_versions.history)
policy.app.command()(policy_versions.show)
policy.app.command()(policy_versions.diff)
policy.app.command()(policy_versions.pull)
policy.app.command()(policy_versions.push)
app.command()(stats.stats)
app.add_typer(export.app, name="export")
app.add_typer(outbox.app, name="outbox")
app.command()(backup.backup)
app.command()(restore.restore)
app.command()(copy.copy)
app.command()(prune.prune)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"signoff {VERSION}")
        raise typer.Exit


def main() -> None:
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor need they be looked through on the way out
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack an agent's script
        sys.stdout.reconfigure(errors="backslashreplace")
    app()
