"""`signoff-agent`: the agent's side of Signoff, for shells, CI jobs and other hosts.

A hook starts this for every tool call, so each command imports only what it needs.
"""

import argparse
import sys
from importlib import import_module

from agent_client._version import VERSION

EXIT_CODES = """exit codes:
  77  rejected
  75  expired: nobody answered
  69  the server could not be reached
  70  not approved for another cause, which is printed
"""
NO_SERVER = "With no server named, it serves the tools with which a model asks people for help."


def main(argv: list[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    sys.exit(import_module(f"{__name__}.{options.module}").main(options))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="signoff-agent",
        description="Ask people in Slack before acting. Set SIGNOFF_URL and SIGNOFF_API_KEY.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(dest="module", metavar="COMMAND", required=True)

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        sub.add_argument("--timeout", type=_duration, help='how long to wait, such as "10m"')
        sub.add_argument("--requested-by", metavar="PERSON", help="e-mail or Slack id of who asks")
        return sub

    run = command("run", "Run a command once it is approved", EXIT_CODES + "  or the command's own")
    ask = command("ask", "Ask a question and print the answer", EXIT_CODES)
    for sub, action in ((run, "run"), (ask, "ask")):
        sub.add_argument("--action", default=action, help=f"what rules match on ({action})")
        sub.add_argument("--run-id", help="ties the requests of one job together")
        sub.add_argument("--idempotency-key", metavar="KEY", help="a repeat makes no new request")
        sub.add_argument(
            "--context", type=_pair, action="append", metavar="NAME=VALUE", help="may be repeated"
        )
    for name in ("question", "goal", "risk", "consequence", "rollback", "evidence"):
        run.add_argument(f"--{name}", metavar="TEXT", help="shown on the card")
    for flag, field, value, about in (
        ("--attach", "attachments", "FILE", "text, PNG or JPEG for the reviewers"),
        ("--link", "links", "URL", "shown on the card"),
    ):
        about += "; may be repeated"
        run.add_argument(flag, dest=field, action="append", metavar=value, help=about)
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND [ARGUMENT ...]")
    ask.add_argument("question")
    ask.add_argument("--choice", action="append", help="offer this answer; may be repeated")
    ask.add_argument("--json", action="store_true", help="print the whole request as JSON")

    mcp = command("mcp", "Gate the tools of an MCP server", NO_SERVER)
    add = mcp.add_argument
    add("--url", help="a server that speaks Streamable HTTP, in place of a command")
    add("--header", action="append", metavar="'NAME: VALUE'", help="for --url; expands $VARIABLE")
    add("--listen", metavar="HOST:PORT", help="serve HTTP to those with SIGNOFF_GATEWAY_TOKEN")
    add("--prefix", metavar="TEXT", help="goes before a tool's name to make its action")
    add("--only", action="append", metavar="TOOLS", help="gate only these, such as 'write_*,move'")
    add("--skip", action="append", metavar="TOOLS", help="do not gate these")
    add("--wait", type=_wait, metavar="TIME", help="how long to hold one call (50s)")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND [ARGUMENT ...]")

    hook = command("hook", "Act as a host's hook: the event on standard input, a decision out")
    hook.add_argument("host", choices=["claude-code"])
    hook.set_defaults(timeout=540.0)  # the host gives a hook 600 s, then lets the tool run
    return parser


def _duration(text: str) -> float:
    from agent_client.durations import to_seconds

    try:
        return to_seconds(float(text) if text.replace(".", "", 1).isdecimal() else text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _wait(text: str) -> float:
    return 0 if text in ("0", "0s") else _duration(text)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value
