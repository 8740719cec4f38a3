"""The `signoff` command. Each command imports what it needs itself, so that all start quickly."""

import typer

from handlers.cli import init, keys, policy, serve

app = typer.Typer(
    help="Signoff stands between AI agents and their risky actions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so tokens
)
app.command()(init.init)
app.command()(serve.serve)
app.add_typer(keys.app, name="keys")
app.add_typer(policy.app, name="policy")


def main() -> None:
    app()
