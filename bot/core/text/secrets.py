"""Finds secrets inside text, and where each one ends.

The agent chooses the text, so it could dress a command up as a secret. No span found here covers
a shell character, and where a stretch could be either, it is left readable.
"""

import re
from collections.abc import Iterator

from bot.core.text.names import sensitivity
from bot.core.text.numbers import Span, named_number

# Every pattern starts only at the edge of a run and never backtracks far, which keeps it linear.
_TOKEN = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))(?:
      xox[a-z]-[\w-]{8,} | xapp-\d-[\w-]{8,}
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt)-[\w-]{16,}
    | sk-(?:proj|ant|svcacct|admin|or|live|test)-[\w-]{12,}
    | sk-(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]{16,}
    | [sr]k_(?:live|test)_\w{8,} | whsec_[A-Za-z0-9+/]{16,}=*
    | signoff_(?=[\w-]{0,40}[A-Z])[\w-]{32,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
    | (?:hf|npm|gsk|r8|sbp|ntn|lin_api|do[opr]_v1|shp(?:at|ss|ca|pa))_[A-Za-z0-9]{30,}
    | (?:xai|pplx)-[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,} | dckr_pat_[\w-]{20,} | dapi[0-9a-f]{32}
    | SG\.[\w-]{16,64}\.[\w-]{16,} | hv[sb]\.[\w-]{20,} | AGE-SECRET-KEY-1[A-Z0-9]{40,}
    | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{16,}+\.[\w-]{16,}+)?
    )""",
    re.ASCII | re.VERBOSE,
)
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

_URL_LOGIN = re.compile(r"://[^\s/?#\\:\"'<>]{0,256}+:")
_URL_PASSWORD = re.compile(
    # After what could be a port, the first / ? or # ends the host, and an @ beyond it is a decoy.
    r"(?=\d*+[/?#\\,])[^\s/?#\\\"<>]{1,256}(?=@)"
    r"|(?!\d*+[/?#\\,\"'])(?:[^\s@\"]{1,256}+(?=@)(?:@[^\s@/?#\\\"',;|&]{0,256}+(?=@)){0,8})"
)
_AUTHORITY = re.compile(r"://[^\s/?#\\]*@")

_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)(?:
      (?:\\*+["']\]?)?(?:[ \t]*+(?:=>|:=|:(?!:))[ \t]*+|[ \t]++=[ \t]*+|=)
    | (?<=[a-z])>(?=[^<\s]{1,256}</)
    )""",
    re.VERBOSE,
)
_FLAG = re.compile(
    r"""--?(?<![\w-]-)(?P<name>[A-Za-z][\w-]*+)(?:[ \t]++|["'], ?(?=["']))(?!["']?-)"""
)
_LAST_WORDS = frozenset({"key", "number", "no", "code", "phrase", "id", "account"})
_LEAD = re.compile(
    r"""\b(?:
      bearer[ ]++(?=[\w.~+/=-]{0,64}\d|[\w.~+/=-]{20})(?=[\w.~+/=-]{8})
    | (?:password|identified[ ]by)[ ]++(?=')
    | (?:password|passphrase|passcode|api[ ]key|token|secret)[ ](?:is[ ]|to[ ])?
      (?=["']?[^\s\d]{0,32}\d)(?=["']?[\d]{0,32}[a-z])(?=[\w"'!@#$%^*+-]{6})
    | (?:sshpass|docker[ ]login)[ ][^\n;|&]{0,120}?(?<=[ ])-p[ ]*+
    | (?:mysql|mysqldump|mysqladmin|mariadb)[ ][^\n;|&]{0,120}?(?<=[ ])-p
    | redis-cli[ ][^\n;|&]{0,120}?(?<=[ ])-a[ ]++
    | curl[ ][^\n;|&]{0,200}?(?<=[ ])(?:-u|--user)[ =]?["']?[\w.@+-]{0,64}:
    | aws_secret_access_key[ ]++(?!=)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LEAD_WORDS = re.compile("bearer|pass|identified|key|token|secret|login|mysql|mariadb|redis|curl")
_COOKIES = re.compile(r"; ?[\w.-]{1,64}=")
_SSN_LEAD = re.compile(r"\b(?:ssn|social security number|passport number)(?: is)? #?", re.I)

SHELL = r""";|&<>()`$\\"'"""
SCHEME = re.compile(r"(?:bearer|basic|token|bot|apikey|api-key|digest|negotiate) +", re.IGNORECASE)
_PIECE = re.compile(rf"[^\s{SHELL}]+")
_QUOTED = re.compile(r"""(\\{0,7}["'])((?:(?!\1)(?:\\{1,15}["']|[^\n])){0,4096})(\1)?""")
_BARE = re.compile(
    rf"(?:(?!@[\w-]{{1,63}}\.\w|/\.\.|://|,[ \w-]{{0,32}}[=:]|[,}}\]]++(?:\s|\Z))[^\s{SHELL}]"
    r"|\$(?![({'\"]|IFS))*"
)
_NOT_A_SECRET = re.compile(
    r"(?:\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++)|(?:~|\.{0,2})/[a-z0-9_./-]*+"
    r"|true|false|null|True|False|None)(?![^\s;|&)\"',}\]])|\$?\{|\[|[a-z]{2,10}://"
)
_RUNS_CODE = re.compile(rf"\$[({{]|\$IFS|`|[<>]\(|\s[-/~{SHELL}]|[{SHELL}]\s")
_COMMAND = re.compile(r"[a-z./~_-]{2,}\d{0,2}")


def secrets(text: str) -> Iterator[Span]:
    """The secrets that are known by their shape."""
    for found in _TOKEN.finditer(text):
        yield found.span()
    if "/" in text or "=" in text:
        for found in _IN_ADDRESS.finditer(text):
            yield found.span(found.lastindex or 0)
    if "PRIVATE KEY" in text:
        for found in _PRIVATE_KEY.finditer(text):
            yield from _key_lines(text, *found.span(1))
    if "@" in text:
        reached = 0
        for login in _URL_LOGIN.finditer(text):
            if login.end() > reached and (password := _URL_PASSWORD.match(text, login.end())):
                reached = password.end()
                yield from _enclosed(text, *password.span())


def named_values(text: str, personal: bool) -> Iterator[Span]:
    """The values that the words before them give away: `password=…`, `--token …`, `ssn: …`."""
    starts: list[tuple[int, str]] = []
    for pattern in (_ASSIGNMENT, _FLAG) if "=" in text or ":" in text or ">" in text else (_FLAG,):
        for found in pattern.finditer(text):
            name = found["name"]
            if name.lower() in _LAST_WORDS:
                name = text[max(0, found.start() - 16) : found.end("name")]
            kind = sensitivity(name)
            if kind == "secret":
                starts.append((found.end(), name))
            elif kind == "identity" or (kind and personal):
                quote = _OPENING.match(text, found.end())
                yield from named_number(text, quote.end() if quote else found.end())
    lowered = text.lower()
    if _LEAD_WORDS.search(lowered):
        starts += [(found.end(), "") for found in _LEAD.finditer(text)]
    if "ssn" in lowered or " number" in lowered:
        for found in _SSN_LEAD.finditer(text):
            yield from named_number(text, found.end())
    if starts:
        yield from _values(text, sorted(starts))


_OPENING = re.compile(r"""\\{0,7}["']""")


def _values(text: str, starts: list[tuple[int, str]]) -> Iterator[Span]:
    logins = (found.span() for found in _AUTHORITY.finditer(text))
    login = reached = 0, 0
    for start, name in starts:
        while login[1] <= start:
            login = next(logins, (len(text), len(text) + 1))
        # In `https://token:x@host` the host is no part of the value.
        if start < reached[1] or login[0] < start:
            continue
        for reached in _value(text, start):
            yield reached
        while name.lower() == "cookie" and (more := _COOKIES.match(text, max(start, reached[1]))):
            reached = more.span()
            for reached in _bare(text, more.end()):
                yield reached


def _value(text: str, start: int) -> Iterator[Span]:
    quoted = _QUOTED.match(text, start)
    start, end = quoted.span(2) if quoted else (start, len(text))
    if scheme := SCHEME.match(text, start, end):
        start = scheme.end()
    if _NOT_A_SECRET.match(text, start):
        return
    if quoted and quoted[3] and not text[start].isspace():
        yield from _enclosed(text, start, end)
    else:
        yield from _bare(text, start)


def _bare(text: str, start: int) -> Iterator[Span]:
    """A value with nothing to mark its end stops where a shell, a URL or a list would stop it."""
    if found := _BARE.match(text, start):
        yield from (piece.span() for piece in _PIECE.finditer(text, *found.span()))


def _enclosed(text: str, start: int, end: int) -> Iterator[Span]:
    """A value between quotes, or before a URL's @. What would run if it were not one stays."""
    if _RUNS_CODE.search(text, start, end):
        yield from ((left, min(right, end)) for left, right in _bare(text, start) if left < end)
        return
    for piece in _PIECE.finditer(text, start, end):
        if not (text[piece.start() - 1] in ";|&<>" and _COMMAND.fullmatch(piece[0])):
            yield piece.span()


def _key_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """The base64 of a private key, as few spans. Anything else between its markers stays."""
    first = last = start
    for found in _KEY_LINE.finditer(text, start, end):
        line = found[0]
        follows = bool(_LINE_BREAK.fullmatch(text, last, found.start()))
        is_full = len(line) >= 16 and line.count("/") <= len(line) // 6
        is_rest = follows and (line[-1] == "=" or _LINE_BREAK.fullmatch(text, found.end(), end))
        if (is_full or is_rest) and not _COMMAND.fullmatch(line):
            if not follows or first == last:
                yield first, last
                first = found.start()
            last = found.end()
    yield first, last
