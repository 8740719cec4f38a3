"""Finds the sensitive values that follow a name in text: `password=…`, `--token …`, `ssn: …`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bot.redaction.command_passwords import GAP, leads_of, passwords
from bot.redaction.field_names import Sensitivity, sensitivity
from bot.redaction.literals import SCHEME, Test, is_literal, is_random, is_unusual, literal
from bot.redaction.personal_data import Span, named_number

_Q = r"""\\{0,7}["'`]"""
_CLOSE = rf"(?:{_Q})?\]?\*{{0,2}}"
_QUOTE_NEXT = rf"(?=[a-zA-Z@]?{_Q})"
_TYPE = (
    r"(?:\??: ?[\w&'\[\]<>|?. ]{1,40}?| (?:As )?[\w\[\]()]{3,16} |\[\d*\] ?"
    r"| \{ ?get;[\w; ]{0,20}\} )= ?"
)
_CALL = rf"(?:new )?(?:\[\])?[\w.:]{{1,60}}\((?:\w+=)?{_QUOTE_NEXT}"

# A sign such as =, :, := or => between a secret's name and its value.
_ASSIGN = re.compile(
    rf"(?! :'){_CLOSE}(?P<sign>[ \t]*+(?:=>|:=|:(?![:?+])-?|\uff1a)"
    rf"|[ \t]++(?:[?+|]{{0,2}}=|<-)(?!=)|=(?![=~])(?=\S| {_Q}))"
    rf"(?:[*_]{{1,2}}(?= ))?[ \t]*+(?:\*\*)?"
)
# What else can stand between them, and the test that the value must then pass.
_LINKS: dict[str, Test] = {
    # api_key: str = "…"
    _TYPE + _QUOTE_NEXT: bool,
    # api_key: Secret = Secret("…")
    _TYPE + _CALL: is_unusual,
    # <password>…</password>
    r"""(?:>|(?<=[a-z])">)(?:<!\[CDATA\[)?(?=[^<\s]{1,256}</)|</\w+>\s*+<(?:string|value)>""": bool,
    # "DB_PASSWORD", "value": …
    rf"(?:{_Q})?,?\s*+(?:\{{[^{{}}]{{0,200}}?)?(?:{_Q})?\b(?i:(?:parameter)?value|default)"
    rf"(?:{_Q})? *+[:=] *+": bool,
    # WITH PASSWORD '…'
    r"(?<=PASSWORD|password)(?: FOR \S{1,80} =| TO)? ++(?=[NE]?')": bool,
    # Your password is: …
    r"(?<=[Pp]assword) is: (?=\w++\.?(?:\r?\n|\Z))": bool,
    # getenv("DB_PASSWORD", "…"), password or "…", password == "…"
    rf"{_CLOSE}\)?(?:,\s*+(?:default=)?| ?(?:[=!]==?|\|\||\?[?:]|or) ?|(?:\.\w{{1,20}})?\()"
    rf"{_QUOTE_NEXT}": is_unusual,
    # The password for the database was reset to …
    r"(?: (?:for|of|on)(?: \S{1,40}){1,4}?)?"
    r"(?:(?i: is| was|(?: (?:is|was|has|been|set|reset|changed)){0,3} to)"
    r"(?: now)?:?|(?<=\w):) ++(?:\*\*)?(?![a-z]{2,5}_)": is_unusual,
    # password: with the value alone on the next line
    r": ?[|>]?-?\s++(?=\S{1,256}+(?<!:)\r?(?:\n|\Z))": is_unusual,
}
_LINKED = [(re.compile(pattern), test) for pattern, test in _LINKS.items()]

_WORD = re.compile(r"[\w.-]{2,}")
# A name may be several words, as in "API key: …".
_LAST_WORDS = frozenset({"key", "number", "no", "code", "phrase", "id", "account"})
_DECLARED = re.compile(r"""(?:\b(?:ENV|setenv|setx|define|set -[a-zA-Z]+) +|\( ?["'])\Z""")
_FLAG_GAP = re.compile(rf"{GAP}(?![\"']?-)")
_BEFORE_NUMBER = re.compile(rf"{_CLOSE}(?: is)? ?[:=>]? ?#?(?:{_Q})?")
_ADDRESS = re.compile(r":(?:\d:|\d{2,5}/|v?\d{1,4}\.\d|v\d{1,4}\b|[a-z-]+(?![^\s\"']))")
_WRAPPER = re.compile(_CALL)
_ENDS_LINE = re.compile(r"\S{1,256}+(?<![,;)}])[ \t]*+(?:\r?\n(?!\s*+[)}])|#|\Z)")
_IN_CODE = re.compile(r"[\w.]{1,80}+(?:,(?!\S)|\s*+\)| (?i:where|and|or) )")
_IN_SQL = re.compile(r"""(?i:\bupdate \S+ set|\bfrom \S+(?: \w+)? where) [^;"\n]*\Z""")
_SECTION = re.compile(r"^\[[\w .-]+\]\r?$", re.MULTILINE)
_PHRASE = re.compile(
    r" ?[:=] (?!.{0,80}\b(?:must|is|the|if|or)\b)([a-z]+(?: [a-z]+){2,23})(?=\r?\n|\Z)"
)
_COOKIE = re.compile(r"(?:[:;]? ?[\"']?)[\w.-]{1,64}=(?=([^\s;\"']*+))")
# The names of calls that take a password, such as login("ana", "…").
_LOGIN = re.compile(
    r"(?:(?i:auth|login|authenticate|credentials?|connect(?:ion)?|mysqli|hmac|basic|crypt|bind_s"
    r"|create_user)|PDO|Client|Fernet|jwt\.(?:sign|verify|encode|decode))\Z"
)
# The brackets after a name, and each quoted member in them, with its own name if it has one.
_GROUP = re.compile(rf"""{_CLOSE} ?[:=]? ?([(\[{{])(?:"[^"\n]*"|'[^'\n]*'|[^][(){{}}])*+""")
_MEMBER = re.compile(r"""(?:\b(\w++)["']? ?[:=] ?)?(["'])[^"'\n]*+\2(?! ?:)""")
# A word that could be a secret, unless the words before it say that it is an id or a place.
_NEARBY = re.compile(
    r"""\b(?=[^\s=]{8})(?<![^\s"'`(,|>:])(?<![:=]["' ])(?<![:=] ["'])(?<![Ii][Dd][ '"])"""
    r"(?<!user )(?<!commit )(?<! to )(?<! for )(?<! from )(?<!address )(?!AAAA|MII)"
    r"""[A-Za-z\d][A-Za-z\d!@#$%^&*+/]{7,}+={0,2}(?=\.?(?:[\s"'`),|<]|\Z))"""
)


def named_values(text: str, personal: bool) -> Iterator[Span]:
    """The secrets and numbers that follow a name for one, or a command's flag."""
    searched_to: dict[re.Pattern[str], int] = {}
    masked_to = 0
    for word in _WORD.finditer(text):
        role = _role(word[0][-80:].rstrip("0123456789"))
        if not role or word.start() < masked_to:
            continue
        (kind, leads, is_login), (start, end) = role, word.span()
        if word[0].lower() in _LAST_WORDS and text[start - 1 : start] == " ":
            kind = sensitivity(text[max(0, start - 16) : end])
        yield from passwords(word, leads, searched_to)
        if kind == "secret" or kind == "hint":
            spans = list(_values(text, word, kind))
            masked_to = max((right for _, right in spans), default=0)
            yield from spans or _nearby(text, word, kind)
        elif kind == "identity" or (kind == "personal" and personal):
            yield from named_number(text, (_BEFORE_NUMBER.match(text, end) or word).end())
        if is_login or (kind == "secret" and not text.startswith("(", end)):
            yield from _members(text, end, is_login)


def _members(text: str, start: int, is_login: bool) -> Iterator[Span]:
    """The secrets in a list, or in a call that logs in, whose first argument is the user."""
    if group := _GROUP.match(text, start, start + 500):
        for member in _MEMBER.finditer(text, group.end(1), group.end()):
            if member[1]:
                may_be_secret = sensitivity(member[1]) in ("secret", "hint")
            else:
                may_be_secret = not (is_login and member.start() == group.end(1))
            if may_be_secret:
                yield from literal(text, member.start(2), is_unusual)


@lru_cache(maxsize=8192)
def _role(word: str) -> tuple[Sensitivity | None, list[re.Pattern[str]], bool] | None:
    """What a word names, its password flags if it is a tool, and whether it is a login call."""
    is_weak = word in ("-p", "-P", "PASS", "secrets")
    role = "hint" if is_weak else sensitivity(word), leads_of(word), bool(_LOGIN.search(word))
    return role if any(role) or word.lower() in _LAST_WORDS else None


def _values(text: str, word: re.Match[str], kind: Sensitivity) -> Iterator[Span]:
    """The values that the text gives to this name of a secret."""
    name, (start, end) = word[0], word.span()
    lower = name.lower()
    if text[end : end + 1] == ":" and text[end + 1 : end + 2].isalnum() and "pass" not in lower:
        is_inner = text.endswith(("/", ":", "@"), 0, start)
        if is_inner or kind == "hint" or _ADDRESS.match(text, end):
            return  # as in `arn:…:secret:prod`, `session:4f2a` and `auth:v1.2`
    if lower.endswith("cookie") and (pair := _COOKIE.match(text, end)):
        while pair:
            yield from literal(text, pair.end(), is_unusual)
            pair = _COOKIE.match(text, pair.end(1)) if "ookie" not in pair[0] else None
        return
    if lower.endswith(("phrase", "mnemonic")) and (words := _PHRASE.match(text, end, end + 300)):
        yield words.span(1)
    for at, test, bare in _starts(text, word):
        if kind == "hint":
            test = bare = is_unusual if lower == "bearer" else is_random
        for left, right in literal(text, at, test, bare):
            value = text[left:right]
            is_reference = _is_variable(name, value) if left == at else _is_label(name, value)
            if not is_reference and not is_name_of_secret(name, value):
                yield left, right


def _starts(text: str, word: re.Match[str]) -> Iterator[tuple[int, Test, Test]]:
    """Each place where the name's value may start, with its tests in quotes and without."""
    name, (start, end) = word[0], word.span()
    for link, test in _LINKED:
        if found := link.match(text, end):
            yield found.end(), test, test
    if gap := _FLAG_GAP.match(text, end):
        before = text[max(0, start - 12) : start]
        is_flag = name[0] == "-" and name != "--secret"
        test = is_unusual if "pass" in name.lower() else _is_token
        if is_flag or (name.isupper() and _DECLARED.search(before)):
            test = bool
        yield gap.end(), test, test if is_flag or "(" not in before else is_random
    if sign := _ASSIGN.match(text, end):
        if wrapper := _WRAPPER.match(text, sign.end()):
            yield wrapper.end(), bool if "SecretStr" in wrapper[0] else is_random, is_random
        elif sign["sign"] != "=" and (scheme := SCHEME.match(text, sign.end())):
            yield scheme.end(), bool, is_literal
        else:
            yield sign.end(), bool, _bare_test(text, name, sign)


def _is_label(name: str, value: str) -> bool:
    """A quoted value that only repeats the name, as in `API_KEY = "api_key"`."""
    return _letters(value).startswith(_letters(name)) and not is_literal(value)


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _is_token(value: str) -> bool:
    """Random, and no short id such as `tok_1Ab2Cd3E` or a pod's name."""
    return is_random(value) and (value.isalnum() or len(value) >= 32)


def _bare_test(text: str, name: str, sign: re.Match[str]) -> Test:
    """The test for a value without quotes.

    A plain word is a secret in a settings file, but a variable in code and a word in a sentence.
    """
    at = sign.end()
    if name == "pass":  # also a count of tests
        return lambda value: is_literal(value) and not value.isdigit()
    if sign["sign"] in ("=", ":-"):
        is_code = _IN_CODE.match(text, at) or _IN_SQL.search(text, max(0, at - 200), at)
        return is_literal if is_code else bool
    if not _ENDS_LINE.match(text, at):
        return lambda value: is_unusual(value) or value.isdigit()
    is_setting = sign["sign"] == ":" or _SECTION.search(text, max(0, at - 500), at)
    return bool if is_setting and ("pass" in name.lower() or name.isupper()) else is_literal


def is_name_of_secret(name: str, value: str) -> bool:
    """As in `secret: db-password`, `password: "DB_PASSWORD"` and a currency's `token: USDC`."""
    if name == "token" and re.fullmatch("[A-Z]{2,5}", value):
        return True
    is_store = re.fullmatch(r"(?i:-*(?:secret|credential)s?)|secretKey", name)
    shape = r"[A-Za-z]+(?:[-_/][A-Za-z]+)+" if is_store else r"[A-Z]+(?:_[A-Z]+)+"
    is_telling = name.startswith("cred") or "/" in value or sensitivity(value)
    return bool(is_telling and re.fullmatch(shape, value))


def _is_variable(name: str, value: str) -> bool:
    """As in `token=token`, `password: user.password` and `password=new_password`."""
    if name.isupper() and value.islower() and not ("." in value and sensitivity(value)):
        return False  # as in DB_PASSWORD=my_password
    if (name.lower().endswith(value.lower()) and name[0] != "-") or re.fullmatch(r"token\d", value):
        return True
    is_compound = re.search(r"[._]|[a-z][A-Z]", value) and not is_literal(value)
    return bool(is_compound and ("." in value or sensitivity(value)))


def _nearby(text: str, word: re.Match[str], kind: Sensitivity) -> Iterator[Span]:
    """A random word soon after a secret's name, in a sentence, a table or an INSERT."""
    is_password = re.search("(?i)pass(?:w|ph)|login|credential", word[0])
    for found in _NEARBY.finditer(text, word.end(), word.end() + 400):
        if found.start() > word.end() + 120:
            break
        value = found[0]
        is_hex = kind == "secret" and len(value) in (32, 64) and text[found.start() - 1] != ":"
        is_mixed = value.lower() != value != value.upper() and not value.startswith("0x")
        if (is_mixed or is_hex) and len(value) >= (8 if is_password else 30):
            yield from literal(text, found.start(), is_random)
