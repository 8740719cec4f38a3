"""The `signoff` command. Each command imports what it needs itself, so that all start quickly."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from agent_client._version import VERSION
from handlers.cli import (
    audit,
    demo,
    doctor,
    export,
    init,
    keys,
    maintenance,
    outbox,
    policy,
    policy_tuning,
    policy_versions,
    requests,
    serve,
    stats,
)

app = typer.Typer(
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
policy.app.command()(policy_tuning.replay)
policy.app.command()(policy_tuning.tune)
policy.app.command()(policy_versions.history)
policy.app.command()(policy_versions.show)
policy.app.command()(policy_versions.diff)
policy.app.command()(policy_versions.pull)
policy.app.command()(policy_versions.push)
app.command()(stats.stats)
app.add_typer(export.app, name="export")
app.add_typer(outbox.app, name="outbox")
for command in (maintenance.backup, maintenance.restore, maintenance.copy, maintenance.prune):
    app.command()(command)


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
