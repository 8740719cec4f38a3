"""Where a value ends, and whether it is a literal secret or only stands for one."""

import re
from collections.abc import Callable, Iterator

from bot.redaction.personal_data import Span

Test = Callable[[str], object]  # whether a value is a secret; `bool` takes any value for one

SCHEME = re.compile(r"(?i:bearer|basic|token|bot|[a-z-]{0,16}key|oauth|ssws|splunk|jwt|ntlm) +")
# Values that are no secret: keywords and types; placeholders; variables and templates; versions,
# paths and addresses.
NO_SECRET = re.compile(
    r"""(?:(?i:null|nil|none|undefined|true|false|yes|no|on|off|default|optional|required(?:\|.*)?
      |enabled|disabled|read|write|inherit|include|omit|same-origin|basic|bearer|str|string|text
      |latest|pending|approved|bytes|int|number|bool|boolean|any|expired|invalid|missing|redacted|todo|value|options?|flag
      |all|everyone|random|always|auto|on_create|reset|revoked|rotated|unchanged|change_me
      |your[_ -]\D*|[\w-]{0,12}(?:x{4,}|\.{3}|\*{3,})|\#[\da-f]{6}
      |(?:sha|base|utf|oauth|aes|[hre]s|argon|pbkdf)-?\d+(?:id)?)
    | [\W_]*+ | \d\d? | \$\d | %(?:\(\w+\))?[a-z] | %[\w():]+% | <[\w .-]+>? | __\w+__
    | \\?\$(?:[A-Z_][A-Z\d_]*+|[a-z_]++\d\Z|(?:[A-Z]?[a-z_]++)++)(?:[-./:\[$].*)? | \[[A-Za-z ]*\]
    | (?:\\?\$|\#)(?:\{.*\}|\(.*\)).* | \{(?:[{%].*|[\w .\[\]'"()]*)\}.*
    | [v^~>=]*\d+(?:\.\d+)+ | (?:~|\.\.?|@?/[a-z]++|[A-Z]:)[/\\][\w./\\-]* | /[a-z]?(?:\{.*)?
    | [\w./-]+\.(?:pem|key|json|txt|ya?ml|env) | [a-z_-]+(?:/[a-z\d_-]+|/[A-Z_]+)+
    | (?:[a-z+]{2,16}:/(?=/)|arn:|env:|file:|vault:|\.[*+]).* | [\w-]+:latest | 0x[\da-fA-F]{40}
    )\Z""",
    re.VERBOSE,
)
# The agent chooses the text, so it could dress a command up as a secret. A mask stops before one.
_COMMAND = r"(?:[a-z./~_-]{2,40}+\d{0,2}|[A-Z][a-z]{2,20}-[A-Z][a-z]{1,20}|[A-Z]{4,8}(?=[ ]))"
_CODE = rf"""\$[({{]|\$IFS|`|[<>]\(|&&|\|\||[;|&<>]\s|[;|]{_COMMAND}(?![^\s;|&<>$"'])"""
_RUNS = re.compile(_CODE)
_IN_QUOTES = re.compile(rf"(?:(?!{_CODE}|[&<>]{_COMMAND}[\s;|&$]|\s[-/~;|&<>$]).)*+")
# Without quotes, it also stops before a host, a way up a path, and the next setting or item.
_BARE = re.compile(
    rf"""(?:\w++|(?!{_CODE}|[&<>]{_COMMAND}(?![^\s;|&<>$"'])|@[\w-]{{1,63}}\.[a-z]|/\.\.|/\$|://
    |[<>]/|[,;&][ \w.-]{{1,32}}[=:]|(?:[,;:.)}}\]]{{1,5}}|\*\*)(?![^\s"'`\\])|\)\.[a-z])
    [^\s"'\\]){{0,48}}+(?:(?!/[.$])[\w+/%-])*+=*+""",
    re.VERBOSE,
)
_QUOTED = re.compile(
    r"""(?:[bBrRuUfNEL@$]|br|rb)?(\\{0,7}(?:"{3}|'{3}|["'`]))(?:((?:(?!\1)\\?+.){0,8192}+)\1)?"""
)
# Quoted text that is no value: the code between two strings, a command line, settings, a regular
# expression or a sentence.
_PROSE = re.compile(
    r"[\s,;)|}\]]|[+.]\$?[a-z_]+[+.(]|[a-z]{2,12} +(?:-+\w|[/~]|\w+://)|[a-z_]{3,}=[^=]"
    r"|-----BEGIN|.{0,40}(?:\[(?:[a-zA-Z]-[a-zA-Z]|\d-9)|\\[dws][*+{])"
    r"|(?=\S+ |\{)(?i:.{0,80}\b(?:passwords?|token|required|invalid|must|your|please|too)\b)"
)
_PARTS = (
    r"(?:[A-Z]{0,5}[a-z]{2,}+|[A-Z]{2,}+|\w?\d{0,5}[._]|[A-Z]?\d{1,5}(?=[A-Z][a-z]{3})|::|->|\?)++"
)
_VARIABLE = re.compile(rf"[!&*:@(\[{{]*{_PARTS}")
# A call, a parameter, a flag, a setting or an address.
_EXPRESSION = re.compile(
    rf"{_PARTS}\d{{0,3}}(?:!?[(\[<{{]|=[^=\s]|://)|[:@*&!]{_PARTS}(?![^\s,;)])|[-=<>|;&(\[{{]"
    r"|[a-z\d]{2,}+[._][\w.]++[(\[]|/\^|[a-z+]++://|\w++\([a-z_]{3,}+[=(),.]"
)
_NAME = re.compile(r"[a-z\d]+(?:[-_.:/][a-z\d]+)+|[A-Z\d]+(?:[-_:.~][A-Z\d]+)+|.*@[\w-]+\.[a-z.]+")
_WORDS = re.compile(r"[A-Z]?(?=[a-z]{0,2}[aeiouy])[a-z]{3,}")
_CHANGE = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])")
# A phrase, a call, an address, a file, a reference with a colon, an index or a variable.
_NOT_RANDOM = re.compile(
    r"""[\s("{\\]|@[\w-]+\.[a-z]|\.[a-z]{2,4}\Z|^[\w.-]++:[\w:.+/-]*\Z"""
    r"|[a-z]{4}\[|[a-z](?:Key|Token)\Z"
)
_SYMBOL = re.compile(r"[!@#$%^&*?]")


def is_literal(value: str) -> bool:
    """Whether it could not be a variable, as `hunter2` and `a-b-c` could not."""
    return len(value) > 3 and (not _VARIABLE.fullmatch(value) or is_random(value))


def is_unusual(value: str) -> bool:
    """Whether it is neither a word nor a name such as `prod-db-2`."""
    if len(value) < 6 or " " in value or _NAME.fullmatch(value):
        return is_random(value)
    return bool(re.search(r"\d", value) or _SYMBOL.search(value[1:-1])) or is_random(value)


def is_random(value: str) -> bool:
    """Whether it looks generated, or made to meet a password policy."""
    if len(value) < 8 or _NOT_RANDOM.search(value):
        return False
    if _SYMBOL.search(value) and re.search(r"\d", value) and re.search("[A-Za-z]{2}", value):
        return True
    if re.fullmatch(r"[\da-f]{24,}", value):
        return not value.isdigit()
    is_wordy = sum(map(len, _WORDS.findall(value))) > 0.6 * len(value)
    is_mixed = len(value) > 9 and value.lower() != value != value.upper() and not value.isalpha()
    # Random text often changes between digits, small letters and capitals.
    changes_needed = max(2 if is_mixed else 3, min(len(value) // 6, 6))
    return not is_wordy and len(_CHANGE.findall(value)) >= changes_needed


def literal(text: str, start: int, test: Test = bool, bare: Test | None = None) -> Iterator[Span]:
    """The value at `start` if it passes `test`, or `bare` when it has no quotes."""
    quoted = _QUOTED.match(text, start)
    if quoted and quoted[2] is not None:
        if not _PROSE.match(quoted[2]) and (quoted[1] != "`" or is_unusual(quoted[2])):
            scheme = SCHEME.match(text, *quoted.span(2))
            yield from enclosed(
                text, scheme.end() if scheme else quoted.start(2), quoted.end(2), test
            )
    elif found := _BARE.match(text, quoted.end() if quoted else start):
        is_code = _EXPRESSION.match(text, found.start(), found.end() + 3)
        is_secret = (bare or test)(found[0]) and not NO_SECRET.match(found[0])
        if is_secret and (not is_code or is_random(found[0])):
            yield found.span()


def enclosed(text: str, start: int, end: int, test: Test = bool) -> Iterator[Span]:
    """A value with a known end, such as a quote. The span stops before anything that could run."""
    if _RUNS.match(text, end - 1):
        end -= 1  # its last character starts something that goes on after it
    found = _IN_QUOTES.match(text, start, end)
    if found and not NO_SECRET.match(found[0]) and test(found[0]):
        yield found.span()
