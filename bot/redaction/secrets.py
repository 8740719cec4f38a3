"""Finds the secrets that are known by their shape: tokens, private keys and passwords in URLs."""

import re
from collections.abc import Iterator

from bot.redaction.extent import COMMAND, enclosed
from bot.redaction.numbers import Span

# A pattern either takes the whole run that it starts in, or gives up within a fixed distance.
# That keeps the search linear.
_TOKEN = re.compile(
    r"""(?=[xgsrwAyGhnldpSe])(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))(?:
      xox[a-z]-[\w-]{8,} | xapp-\d-[\w-]{8,}
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt)-[\w-]{16,}
    | sk-(?:proj|ant|svcacct|admin|or|live|test)-[\w-]{12,}
    | sk-(?=[\w-]{0,16}?[A-Za-z0-9]{16})[\w-]{16,}
    | [sr]k_(?:live|test)_\w{8,} | whsec_[A-Za-z0-9+/]{16,}=*
    | signoff_(?=[\w-]{0,40}[A-Z])[\w-]{32,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
    | (?:hf|npm|gsk|r8|sbp|ntn|lin_api|do[opr]_v1|shp(?:at|ss|ca|pa))_[A-Za-z0-9]{30,}
    | (?:xai|pplx)-[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,} | dckr_pat_[\w-]{20,} | dapi[0-9a-f]{32}
    | SG\.[\w-]{16,64}\.[\w-]{16,} | hv[sb]\.[\w-]{20,} | AGE-SECRET-KEY-1[A-Z0-9]{40,}
    )""",
    re.ASCII | re.VERBOSE,
)
# Without its dots this is no JWT, but matching it anyway moves the search past it.
_JWT = re.compile(r"eyJ[\w-]{8,}+(\.[\w-]*+\.[\w-]*+(?:\.[\w-]{16,}+\.[\w-]{16,}+)?)?", re.ASCII)
# In these only the last group is secret.
_IN_ADDRESS = re.compile(
    r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]{1,20}/){1,3}(\w{16,})"
    r"|discord(?:app)?\.com/api/webhooks/\d{1,24}/([\w-]{16,})"
    r"|api\.telegram\.org/bot\d{1,16}:([\w-]{16,})"
    r"|[?&](?:key|sig|code|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([\w%+=-]{16,})",
    re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(.*?)(?:-----END [A-Z0-9 ]{1,40}-----|\Z)",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"""(?:(?<=[\s"'])|(?<=\\n)|(?<=-----))[A-Za-z0-9+/=]++(?=[\s"'\\-]|\Z)""")
_LINE_BREAK = re.compile(r"(?:\s|\\{1,4}[rn]){0,64}")

_URL_LOGIN = re.compile(r"://[^\s/?#\\:\"'<>\[]{0,256}+:")
# The first / ? or # ends a URL's host, and an @ beyond it is a decoy.
_URL_PASSWORD = re.compile(r"[^\s/?#\\\"<>]{1,2048}(?=@)")
# Database drivers do take them in a password, unless it could be a port.
_DATABASE = re.compile(r"(?:sql|postgres|mariadb|oracle|mongodb|redis|amqp)[\w+]*\Z")
_DATABASE_PASSWORD = re.compile(r"(?!\d*+[/?#\\,;$'])(?:(?!://)[^\s@\"]){1,256}(?=@)")


def secrets(text: str) -> Iterator[Span]:
    """The secrets that need no name to give them away."""
    for found in _TOKEN.finditer(text):
        yield found.span()
    if "eyJ" in text:
        yield from (found.span() for found in _JWT.finditer(text) if found[1])
    if "/" in text or "=" in text:
        for found in _IN_ADDRESS.finditer(text):
            yield found.span(found.lastindex or 0)
    if "PRIVATE KEY" in text:
        for found in _PRIVATE_KEY.finditer(text):
            yield from _key_lines(text, *found.span(1))
    if "@" in text:
        for login in _URL_LOGIN.finditer(text):
            password = _URL_PASSWORD.match(text, login.end())
            if not password and _DATABASE.search(text, max(0, login.start() - 30), login.start()):
                password = _DATABASE_PASSWORD.match(text, login.end())
            if password:
                yield from enclosed(text, *password.span())


def _key_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """The base64 of a private key, as few spans. Anything else between its markers stays."""
    first = last = start
    for found in _KEY_LINE.finditer(text, start, end):
        line = found[0]
        follows = bool(_LINE_BREAK.fullmatch(text, last, found.start()))
        is_full = len(line) >= 16 and line.count("/") <= len(line) // 5
        is_rest = follows and (line[-1] == "=" or _LINE_BREAK.fullmatch(text, found.end(), end))
        if (is_full or is_rest) and not COMMAND.fullmatch(line):
            if not follows or first == last:
                yield first, last
                first = found.start()
            last = found.end()
    yield first, last
