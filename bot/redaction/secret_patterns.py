"""Finds the secrets that are known by their shape: tokens, private keys and passwords in URLs."""

import re
from collections.abc import Iterator

from bot.redaction.literals import enclosed, is_random
from bot.redaction.personal_data import Span

# A pattern either takes the whole run that it starts in, or gives up within a fixed distance.
# That keeps the search linear.
_RUN = re.compile(r"[\w.+=-]{16,}", re.ASCII)
_VENDOR = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))(?:
      (?:xox[a-z]|xapp|gl[a-z]{1,4}t|sk|xai|pplx|pypi|GOCSPX|PMAK|HRKU|NRAK|pul|xkeysib|tskey
        |sq0[a-z]{3}|pat-[a-z]{2}\d|AGE-SECRET-KEY)-
    | (?<![_-])(?:key-|secret_|api_|ops_)(?=[A-Za-z\d]{24})
    | (?:gh[pousr]|[a-z]{2,8}_pat|[sr]k|whsec|signoff|hf|npm|gsk|r8|sbp|ntn|lin_api|do[opr]_v1|glsa
        |glc|shp[a-z]{2}|sntry[su]|pscale_[a-z]+|rubygems|bkua)_
    | (?:ya29|hv[sb]|dp\.[a-z]{2,5}|SG|[a-zA-Z\d]{14}\.atlasv1)(?:\.[\w-]{1,64}(?=\.[\w-]{16}))?\.
    | (?=(?:AKIA|ASIA)[A-Z\d]{16}\b|(?:SK|dapi)[\da-f]{32}\b|AIza|ATATT|eyJr|dt0c01)
    )([\w+-]{12,}+=*)""",
    re.ASCII | re.VERBOSE,
)
# What follows a vendor's prefix must not be plain words, as it is in `sk-learn-compatible`.
_NO_WORD = re.compile(r"[A-Za-z\d]{20}|(?=[A-Za-z]{0,19}\d|.{0,9}[a-z][A-Z]{2})[A-Za-z\d]{10}")
# Any other prefix before a long random body, except those of checksums and of ids.
_PREFIXED = re.compile(
    r"(?!sha\d|(?:cs|pk|req|msg|resp|call|toolu|chatcmpl|file|run|thread|user|org)[_-])"
    r"(?:[A-Za-z][a-z\d]{1,9}[_-]){1,3}+((?=[\w-]*[A-Z])(?=[\w-]*[a-z])[\w-]{26,})[\w-]{4}"
)
# Secrets known by their place, which is each pattern's group: in a webhook's address, a crypt hash,
# a login being encoded, a Telegram token, a signed URL, a URL's or curl's user, a .pgpass line,
# an Oracle tool's login, and text that is piped to a tool that reads a password.
_IN_PLACE = re.compile(
    r"""hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]{1,20}/){1,3}(\w{16,})
    | /(?:api/webhooks/\d{1,24}|IncomingWebhook)/([\w-]{16,}) | /(?<=[\da-f]{12}/)(V2[\w-]{30,})
    | (\$(?:[156y]|2[aby]|apr1)\$[\w$./]{20,})
    | (?:btoa|b64encode)\(b?["'][\w.@-]{1,64}:([^\s"']{4,256})
    | :(?<=\d{8}:)(AA[\w-]{30,})
    | [?&](?:sig|code|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([\w%+=-]{16,})
    | ://(?=[a-zA-Z_-]{0,64}\d)([\w-]{20,256}+)(?::[\w-]{0,20})?@
    | -(?:u|-user)[ =]["']?([\w-]{16,256}+):[xX]?(?![^\s"'])
    | :(?:5432|\*):[\w*-]{1,64}:[\w*-]{1,64}:([^\s:;|&"']{4,256})
    | (?:sqlplus|expdp|impdp|CONNECT|:thin)(?:[ ]-\w{1,9})?[ :]["']?\w{1,64}/([^\s@/$;|&"']{1,256})
    | (?:echo(?:[ ]-n)?|printf[ ]\S{2,6})[ ]["']?(?:\w{1,32}:)?(?!\$)([^\s"'`|]{4,200}+)["']?[ ]?\|
        [^\n|;&]{0,120}?
        (?:-stdin|passwd|sudo[ ]-S|secrets?[ ](?:set|create|put|v)|-with-token|kinit)
    """,
    re.ASCII | re.VERBOSE,
)
# Without its dots this is no JWT, but matching it anyway moves the search past it.
_JWT = re.compile(r"eyJ[\w-]{8,}+(\.[\w-]*+\.[\w-]*+(?:\.[\w-]{16,}+\.[\w-]{16,}+)?)?", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(.*?)(?:-----END [A-Z0-9 ]{1,40}-----|\Z)",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"""(?:(?<=[\s"'])|(?<=\\n)|(?<=-----))[A-Za-z0-9+/=]++(?=[\s"'\\-]|\Z)""")
_LINE_BREAK = re.compile(r"(?:\s|\\{1,4}[rn]){0,64}")

# The password in user:password@host. In https://evil.example:443/@good.example there is none, since
# the @ comes after the host. Only database drivers take a / in a password, or no scheme.
_LOGIN = re.compile(
    r"""(?:sql|postgres|mariadb|oracle|mongodb|redis|amqp)[\w+]{0,16}://[\w.%-]{0,256}+:
        ((?!\d*+[/?\#\\,;$'])(?=[^\s@]{0,256}?[/?\#])(?:(?!://)[^\s@"]){1,256})@
    | ://[^\s/?\#\\:"'<>\[]{0,256}+:(?!\d*+[?\#]|\$[\w{}]*+[?\#])([^\s/\\"<>]{1,2048})@
    | (?<![^\s"'=])(?!mailto)[\w.-]{1,64}+:([^\s/"']{1,256})@
        (?=(?:tcp|unix)?[(/]|[\w.-]{1,256}+(?::\d{2,5}\b|/))
    | :thin:\w{1,64}/([^\s@]{1,256})@""",
    re.VERBOSE,
)
# What follows the user in Oracle's `scott/tiger@orcl`. A path, a package, an image and a git ref
# have that shape too, so the password must look like one unless the address can only be Oracle's.
_ORACLE = re.compile(
    r"""/(?P<password>[^\s/@"'\\]{1,64}+)@(?:
      (?P<certain>(?://[\w.-]{1,256}+(?::\d{2,5})?/|[\w.-]{1,256}+:\d{4,5}[/:])[a-z]
        | \(description | (?:orcl\w{0,30}|xe|(?:xe|free)pdb\d)(?![\w./:@-]))
    | (?!(?:v?\d|[\da-f]{7,40}\b)
        |(?:main|master|trunk|head|dev|develop|staging|release|stable|latest|next|beta|canary)\b)
      (?:\w{1,64}+(?![/:@-]|\.\w) | [\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}/[a-z])
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_ORACLE_USER = re.compile(r"""(?<![^\s"'`=(])[A-Za-z][\w#$]{0,29}\Z""")


def secrets(text: str) -> Iterator[Span]:
    """The secrets that need no name to give them away."""
    if len(text) < 16 and "@" not in text:
        return
    for run in _RUN.finditer(text):
        for found in _VENDOR.finditer(text, *run.span()):
            if _NO_WORD.search(found[1]):
                yield found.span()
        start = text.rfind("=", run.start(), run.end() - 2) + 1 or run.start()
        other = _PREFIXED.match(text, start, run.end())
        if other and text[start - 1 : start] != "/" and is_random(other[1]):
            yield other.span(1)
    if "eyJ" in text:
        yield from (found.span() for found in _JWT.finditer(text) if found[1])
    for found in _IN_PLACE.finditer(text):
        yield from enclosed(text, *found.span(found.lastindex or 0))
    if "@" in text:
        for found in _LOGIN.finditer(text):
            if not re.search(r"user(?:name)?:pass(?:word)?@", found[0]):
                yield from enclosed(text, *found.span(found.lastindex or 0))
        yield from _oracle_passwords(text)


def _oracle_passwords(text: str) -> Iterator[Span]:
    for found in _ORACLE.finditer(text):
        password, slash = found["password"], found.start()
        is_mixed_case = password.lower() != password != password.upper()
        is_password = found["certain"] or (is_mixed_case and is_random(password))
        if is_password and _ORACLE_USER.search(text, max(0, slash - 30), slash):
            yield from enclosed(text, *found.span("password"))


def private_keys(text: str) -> Iterator[Span]:
    for found in _PRIVATE_KEY.finditer(text):
        yield from _key_lines(text, *found.span(1))


def _key_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """The runs of base64 between a private key's markers. Anything else there stays readable."""
    first = last = start
    for found in _KEY_LINE.finditer(text, start, end):
        line = found[0]
        follows = bool(_LINE_BREAK.fullmatch(text, last, found.start()))
        is_full = len(line) >= 16 and line.count("/") <= len(line) // 5
        is_rest = follows and (line[-1] == "=" or _LINE_BREAK.fullmatch(text, found.end(), end))
        if (is_full or is_rest) and not re.fullmatch(r"[a-z/]{2,}\d{0,2}", line):
            if not follows or first == last:
                yield first, last
                first = found.start()
            last = found.end()
    yield first, last
