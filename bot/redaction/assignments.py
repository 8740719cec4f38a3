"""Finds the values that the words before them give away: `password=…`, `--token …`, `ssn: …`."""

import re
from collections.abc import Iterator

from bot.redaction.extent import bare, enclosed
from bot.redaction.names import sensitivity
from bot.redaction.numbers import Span, named_number

# Each of these ends where the value starts.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)(?:
      (?:\\*+["']\]?)?(?:[ \t]*+(?:=>|:=|:(?!:))[ \t]*+|[ \t]++=[ \t]*+|=)
    | >(?=[^<\s]{1,256}</)
    | \\*+["']?,?\s++\\*+["']?[Vv]alue\\*+["']?[ ]?[:=][ ]*+
    | \\*+["'],\\*+["'][Vv]alue\\*+["']:
    )""",
    re.VERBOSE,
)
_FLAG = re.compile(
    r"""-(?<![\w-]-)-?(?P<name>[A-Za-z][\w-]*+)(?:[ \t]++|["'], ?(?=["']))(?!["']?-)"""
)
_LEAD = re.compile(
    r"""\b(?:
      bearer[ ]++(?=[\w.~+/=-]{0,19}\d|[\w.~+/=-]{20})(?=[\w.~+/=-]{8})
    | (?:password|identified[ ]by)[ ]++(?=')
    | (?:pass(?:word|phrase|code)[ ](?:is[ ]|to[ ])?
        | (?:api[ ]key|token|secret)[ ](?:is[ ]|(?=[a-z0-9]{16})))
      (?=[^\s\d]{0,32}\d)(?=["']?\d{0,32}[a-z])(?=[\w"'!@#$%^*+-]{6})
    | (?:sshpass|docker[ ]login)[ ][^\n;|&]{0,120}?(?<=[ ])-p[ ]*+
    | (?:mysql|mysqldump|mysqladmin|mariadb)[ ][^\n;|&]{0,120}?(?<=[ ])(?-i:-p)
    | redis-cli[ ][^\n;|&]{0,120}?(?<=[ ])-a[ ]++
    | curl[ ][^\n;|&]{0,200}?(?<=[ ])(?:-u|--user)[ =]?["']?[\w.@+-]{0,64}:
    | aws_secret_access_key[ ]++(?!=)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LEAD_WORDS = re.compile("bearer|pass|identified|key|token|secret|login|mysql|mariadb|redis|curl")
_ID_LEAD = re.compile(r"\b(?:ssn|social security number|passport number)(?: is)? #?", re.I)
_NEXT_COOKIE = re.compile(r"; ?[\w.-]{1,64}=")
# A name may be several words, as in "API key: …".
_LAST_WORDS = frozenset({"key", "number", "no", "code", "phrase", "id", "account"})

SCHEME = re.compile(
    r"(?i:bearer|basic|token|bot|apikey|digest) +"
    r"|(?:[A-Za-z-]{0,16}Key|OAuth|SSWS|Splunk|JWT|NTLM|Negotiate) (?=[\w+/=.-]{8})"
)
_AUTHORITY = re.compile(r"://[^\s/?#\\]*@")
_PORT_OR_TAG = re.compile(r"\d{2,5}/|v?\d{1,4}\.\d|v\d{1,4}\b|latest\b")
_QUOTE = re.compile(r"""\\{0,7}["']""")
_QUOTED = re.compile(r"""(\\{0,7}["'])((?:(?!\1)(?:\\{1,15}["']|[^\n])){0,4096})(\1)?""")
_GROUP = re.compile(r"""[\[{]\s*+\\*+["'][^\[\]{}]*+""")
_MEMBER = re.compile(r"""(\\{0,7}["'])([^"'\\\n]*+)\1(\s*+:)?""")
# A variable, a file, a template, a call or an address: where the secret is, not the secret.
_REFERENCE = re.compile(
    r"(?:\$[A-Z_][A-Z0-9_]*+|(?:~|\.\.?|/[a-z]++)/[a-z0-9_./-]*+|true|false|null|True|False|None)"
    r"""(?![^\s;|&)"'\\,}\]])|\$\{|\{\{|[a-z]{2,10}://"""
)
_CALL = re.compile(r"(?:[A-Za-z_]++|\w++\.[\w.]++)(?:\(|\[[\"'])")
_COMMAND_LINE = re.compile(r"(?:[a-z]{2,12}|[A-Z][a-z]++-[A-Z][a-z]++) ++(?:-+\w|[/~]|\w+://)")


def named_values(text: str, personal: bool) -> Iterator[Span]:
    """The secrets and numbers that follow a name for one."""
    starts: list[tuple[int, str]] = []
    for found in _names(text):
        name = found["name"]
        if name.lower() in _LAST_WORDS:
            name = text[max(0, found.start() - 16) : found.end("name")]
        kind = sensitivity(name)
        if kind == "secret" and not _is_address(found):
            starts.append((found.end(), name if found.re is _ASSIGNMENT else ""))
        elif kind == "identity" or (kind and personal):
            yield from named_number(text, (_QUOTE.match(text, found.end()) or found).end())
    lowered = text.lower()
    if _LEAD_WORDS.search(lowered):
        starts += [(found.end(), "") for found in _LEAD.finditer(text)]
    if "ssn" in lowered or " number" in lowered:
        for found in _ID_LEAD.finditer(text):
            yield from named_number(text, found.end())
    if starts:
        yield from _values(text, sorted(starts))


def _names(text: str) -> Iterator[re.Match[str]]:
    if "=" in text or ":" in text or ">" in text:
        yield from _ASSIGNMENT.finditer(text)
    if "-" in text:
        yield from _FLAG.finditer(text)


def _is_address(found: re.Match[str]) -> bool:
    """As in `http://auth:80/users`, `run auth:v1.2` and `arn:…:secret:prod/db`."""
    if found[0] != f"{found['name']}:" or "pass" in found[0].lower():
        return False
    text, start = found.string, found.start()
    return text.endswith(("//", ":", "@"), 0, start) or bool(_PORT_OR_TAG.match(text, found.end()))


def _values(text: str, starts: list[tuple[int, str]]) -> Iterator[Span]:
    logins = (found.span() for found in _AUTHORITY.finditer(text))
    login, reached = (0, 0), 0
    for start, name in starts:
        while login[1] <= start:
            login = next(logins, (len(text), len(text) + 1))
        # In `https://token:x@host` the host is no part of the value.
        if start < reached or login[0] < start:
            continue
        for left, reached in _value(text, start, is_assigned=bool(name)):
            yield left, reached
        while name.lower() == "cookie" and (more := _NEXT_COOKIE.match(text, reached)):
            reached = more.end()
            for left, reached in bare(text, more.end(), len(text)):
                yield left, reached


def _value(text: str, start: int, is_assigned: bool) -> Iterator[Span]:
    if group := _GROUP.match(text, start):
        for member in _MEMBER.finditer(text, *group.span()):
            if not member[3]:
                yield from _plain_value(text, member.start(), is_assigned)
    else:
        yield from _plain_value(text, start, is_assigned)


def _plain_value(text: str, start: int, is_assigned: bool) -> Iterator[Span]:
    quoted = _QUOTED.match(text, start)
    start, end = quoted.span(2) if quoted else (start, len(text))
    # After `NAME=` or a flag the value is one word, and the next word may be a command.
    if quoted or (is_assigned and text[start - 1] != "="):
        if _COMMAND_LINE.match(text, start, end):
            return
        if scheme := SCHEME.match(text, start, end):
            start = scheme.end()
    if _REFERENCE.match(text, start):
        return
    if quoted and quoted[3] and not text[start].isspace():
        yield from enclosed(text, start, end)
    elif quoted or not (_CALL.match(text, start) or text[start : start + 2] in ("[]", "{}")):
        yield from bare(text, start, len(text))
