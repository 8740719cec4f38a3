"""Which of an agent's links a reviewer may click."""

import re
from collections.abc import Collection

from bot.policy.names import quoted

_HOST = r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?(?::[0-9]{1,5})?"
_FLAGS = re.ASCII | re.IGNORECASE
# Parsers disagree about anything looser, such as a backslash or a user name before the host.
_URL = re.compile(rf"https://({_HOST})(?:[/?#][\w.~:/?#\[\]@!$&'()*+,;=%-]*)?", _FLAGS)


def read_host(text: str) -> str:
    """An entry of `link_hosts`. It may be written as the address of the site's front page."""
    if not (found := re.fullmatch(rf"(?:https://)?({_HOST})/?", text, _FLAGS)):
        raise ValueError(
            f"{quoted(text)} is not one host: write it like github.com, in ASCII, with no path "
            "or wildcard, and list several as [github.com, grafana.example.com]"
        )
    return _normalise(found[1])


def allowed_host(url: str, hosts: Collection[str]) -> str | None:
    """The host of an https address, if it is exactly one of these."""
    found = _URL.fullmatch(url)
    host = _normalise(found[1]) if found else None
    return host if host in hosts else None


def _normalise(host: str) -> str:
    return host.lower().removesuffix(":443")
