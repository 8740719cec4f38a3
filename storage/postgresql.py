"""Connecting to PostgreSQL by a URL as its provider hands it out.

Such URLs are written for libpq, which knows more options than asyncpg. No option that protects
the connection is ever dropped: it is met, made stricter, or refused.
"""

import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import URL, event
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from storage.errors import StorageError

_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_MODE_OF_FLAG = {"true": "require", "1": "require", "false": "disable", "0": "disable"}
# These only tune a connection, and Signoff has time limits of its own.
_TUNING = ("keepalives", "connect_timeout", "sslsni", "sslcompression")

NO_CHANNEL_BINDING = (
    "The driver has no channel_binding, so the server's certificate and name are verified in its "
    "place. To say so, write sslmode=verify-full instead."
)
TRANSACTION_POOLER = (
    "A pooler in transaction mode shares connections, which would let two replicas send the same "
    "card. Use the direct address, or pool_mode=session."
)


def warning(url: URL) -> str | None:
    """How the connection differs from what its URL asks for."""
    return NO_CHANNEL_BINDING if url.query.get("channel_binding") == "require" else None


def engine(url: URL, isolation: str, connect_seconds: float, patience: float | None) -> AsyncEngine:
    """With `patience`, each side takes the other for lost after so many seconds of silence."""
    arguments = {
        "dsn": f"postgresql://?{urlencode(_for_asyncpg(url))}",
        "timeout": connect_seconds,
        "command_timeout": patience,
        "server_settings": {"application_name": "signoff"},
    }
    # PgBouncer refuses these as startup parameters.
    settings = "SET synchronous_commit = on"
    if patience:  # a replica that hangs in a transaction must not keep the head locked
        settings += f"; SET idle_in_transaction_session_timeout = '{patience}s'"
    try:
        made = create_async_engine(
            url.set(query={}),
            hide_parameters=True,
            isolation_level=isolation,
            pool_size=6,
            max_overflow=0,  # those would be opened and closed for each query of a burst
            connect_args=arguments,
        )
    except ModuleNotFoundError:
        raise StorageError(
            "PostgreSQL needs asyncpg. In Signoff's clone, run: pipx install --force '.[postgres]'"
        ) from None

    @event.listens_for(made.sync_engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.run_async(lambda driver: driver.execute(settings))

    return made


def _for_asyncpg(url: URL) -> dict[str, str]:
    options = {name: values[-1] for name, values in url.normalized_query.items()}
    if options.pop("gssencmode", "disable") not in ("disable", "prefer"):
        raise StorageError("The driver has no GSSAPI encryption. Use sslmode=verify-full instead.")
    if options.pop("pgbouncer", "false") != "false":
        raise StorageError(TRANSACTION_POOLER)
    root = options.get("sslrootcert", os.environ.get("PGSSLROOTCERT"))
    if mode := _strictest_mode(options, root):
        options["sslmode"] = mode
    has_own_root = root or Path("~/.postgresql/root.crt").expanduser().exists()
    if root == "system" or (mode == "verify-full" and not has_own_root):
        options["sslrootcert"] = _system_roots()
    dropped = (*_TUNING, "channel_binding")
    return {n: value for n, value in options.items() if n != "ssl" and not n.startswith(dropped)}


def _strictest_mode(options: dict[str, str], root: str | None) -> str | None:
    asked = [options[name].lower() for name in ("sslmode", "ssl") if name in options]
    modes = [_MODE_OF_FLAG.get(each, each) for each in asked or [os.environ.get("PGSSLMODE", "")]]
    binding = options.get("channel_binding", "prefer")
    if binding not in ("disable", "prefer", "require"):
        raise StorageError("channel_binding is disable, prefer or require. Correct the URL.")
    if set(modes) - {*_MODES, ""}:
        raise StorageError(f"sslmode is one of {', '.join(_MODES)}. Correct the URL.")
    if root == "system" or binding == "require":
        return "verify-full"
    return max(filter(None, modes), key=_MODES.index, default=None)


def _system_roots() -> str:
    if roots := ssl.get_default_verify_paths().cafile:
        return roots
    raise StorageError("This system has no file of root certificates. Name one with sslrootcert.")
