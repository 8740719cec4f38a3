"""`signoff demo`: the real server and SDK, a sample agent, and a local stand-in for Slack."""

from typing import Annotated

import typer

from handlers.cli._running import run


def demo(
    auto: Annotated[
        bool, typer.Option("--auto", help="Let scripted reviewers play it through, then exit.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The page's port. 0 takes a free one.")
    ] = 0,
) -> None:
    """Try Signoff in your browser, with a sample agent and a stand-in for Slack. Needs no token."""
    from handlers.cli.demo.session import session

    raise typer.Exit(run(session(auto, port)))
