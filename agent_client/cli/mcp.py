"""`signoff-agent mcp`: the gateway to a server or, with none named, the tools for asking people."""

import gc
import logging
import os
import re
import shutil
import socket
from argparse import Namespace
from importlib.util import find_spec
from string import Template
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from agent_client.cli._terminal import NOT_APPROVED, USAGE, exit_code_of, fields_of, say
from agent_client.errors import NotConfigured

if TYPE_CHECKING:
    from agent_client.mcp_gateway.upstream_transports import Server

WAIT_SECONDS = 50.0  # many clients give up after 60


class Usage(Exception):
    """The command line cannot work. The text says why, and what to do."""


def main(options: Namespace) -> int:
    if not find_spec("mcp"):
        say("this command needs the MCP library: pip install mcp")
        return NOT_APPROVED
    try:
        if server := _server(options):
            return _run_gateway(server, options)
        _serve_own_tools(options)
    except (Usage, NotConfigured) as error:
        say(str(error))
        return USAGE
    return 0


def _serve_own_tools(options: Namespace) -> None:
    for name in ("listen", "prefix", "only", "skip", "wait"):
        if getattr(options, name) is not None:
            raise Usage(f"--{name} is for a gateway: name a server, after -- or with --url")
    from agent_client.integrations.mcp import create_server

    create_server(**fields_of(options)).run()


def _run_gateway(server: "Server", options: Namespace) -> int:
    from agent_client._client import BaseClient
    from agent_client._io_thread import Job
    from agent_client.mcp_gateway import client_transports
    from agent_client.mcp_gateway.approvals import Approvals
    from agent_client.mcp_gateway.proxy import Proxy
    from agent_client.mcp_gateway.tool_calls import ToolCalls

    BaseClient()._backend()  # without a key, say so now and not at the first call
    logging.basicConfig(format="signoff: %(message)s")
    approvals = Approvals(
        server.identity,
        WAIT_SECONDS if options.wait is None else options.wait,
        only=options.only and _names(options.only),
        skip=_names(options.skip or []),
        timeout=options.timeout,
        requested_by=options.requested_by,
    )
    is_http = options.listen is not None
    proxy = Proxy(server, ToolCalls(approvals, options.prefix or ""), many_clients=is_http)
    if not is_http:
        work = client_transports.over_stdio(proxy)
    elif token := os.environ.get("SIGNOFF_GATEWAY_TOKEN", "").strip():
        work = client_transports.over_http(proxy, _listener(options.listen), token)
    else:
        raise Usage(
            "--listen needs SIGNOFF_GATEWAY_TOKEN, which clients send as a bearer token. "
            "Make one with: openssl rand -hex 32"
        )

    gc.freeze()  # or each full collection would go through all that was imported

    def serve() -> int:
        # On the SDK's own I/O thread, so that no call waits for a switch between threads.
        try:
            Job(work).result()
        finally:
            Job(proxy.close()).result()
        return 0

    return exit_code_of(serve)


def _server(options: Namespace) -> "Server | None":
    from agent_client.mcp_gateway.upstream_transports import Address, Command

    words = options.command[1:] if options.command[:1] == ["--"] else options.command
    if options.url is None:
        if options.header:
            raise Usage("--header goes with --url. A command inherits the environment")
        if options.command and not words:
            raise Usage("name the server's command after --")
        if words and not shutil.which(words[0]):
            raise Usage(f"{words[0]}: no such program. Give its full path, or add it to PATH")
        return Command(words) if words else None
    if words:
        raise Usage("name one server: a command after --, or --url")
    if not re.match(r"(?i)https?://[^\s/]", options.url):
        raise Usage("--url takes an address such as https://mcp.example.com/mcp")
    return Address(options.url, dict(map(_header, options.header or ())))


def _header(text: str) -> tuple[str, str]:
    """No message here repeats the text, which may hold a secret."""
    name, colon, value = text.partition(":")
    if not (colon and re.fullmatch(r"[\w-]+", name := name.strip(), re.ASCII)):
        raise Usage("write --header as 'Name: value', where the value may hold $VARIABLE")
    try:
        value = Template(value).substitute({k: v.strip() for k, v in os.environ.items() if v})
    except KeyError as error:
        raise Usage(
            f"--header {name} names the variable {error.args[0]}, which is not set"
        ) from None
    except ValueError:
        raise Usage(f"--header {name} has a $ that names no variable: write it as $$") from None
    if not (value.isascii() and value.isprintable()):
        raise Usage(f"--header {name} holds a line break or a character that is not ASCII")
    return name, value.strip()


def _names(given: list[str]) -> list[str]:
    """An empty `--only "$TOOLS"` must not open the gate."""
    names = [name.strip() for each in given for name in each.split(",")]
    if not all(names):
        raise Usage("--only and --skip take the names of tools, and one of these is empty")
    return names


def _listener(address: str) -> socket.socket:
    try:
        parts = urlsplit(f"//127.0.0.1:{address}" if address.isdecimal() else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if host is None or port is None:
        raise Usage("--listen takes a host and a port, such as 127.0.0.1:8480")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise Usage(f"cannot listen on {address}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it, each small reply would be held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{host}]" if ":" in host else host
    say(f"listening on http://{shown}:{listener.getsockname()[1]}/mcp")
    return listener
