"""Finds card, national id, bank account and phone numbers, and e-mail addresses."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_START = r"(?<![A-Za-z\d])"
_END = r"(?![A-Za-z\d]|\.\d)"
_GAP = r"(?:[^\S\n]|[.\-\u2010-\u2015])"

_DIGITS = re.compile(rf"\d(?:{_GAP}?\d){{8,}}")
# A lookahead, so that a number just before the card cannot use up its first group.
_CARD = re.compile(
    rf"{_START}(?<!\d\.)(?=(\d{{13,16}}|\d{{4}}({_GAP})"
    rf"(?:\d{{4}}\2\d{{4}}\2\d{{3,4}}|\d{{6}}\2\d{{4,5}})){_END}(\2\d{{3}}{_END})?)"
)
_ISSUED = re.compile(
    r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(?:4\d|5[0-8]|2[2-7]|35|6\d)\d{14}(?:\d{3})?"
)
_NATIONAL_ID = re.compile(
    rf"{_START}(?<!\w-)(?:\d{{3}}([- ])\d\d\1\d{{4}}|\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d){_END}(?!-\w)"
)
_PHONE = re.compile(
    rf"(?<![\w+])(?:\+[1-9](?:[ ().-]{{0,2}}\d){{9,14}}|\(\d{{2,4}}\) ?\d{{3,4}}[ .-]?\d{{4}}"
    rf"|(?<!\w[.-])(?:1[.-])?[2-9]\d\d([.-])\d{{3}}\1\d{{4}}"
    rf"|(?<!\d )0\d{{2,4}} \d{{3,4}} ?\d{{3,4}}){_END}(?!-\w)"
)
_IBAN = re.compile(
    rf"{_START}(?![a-f\d]{{32}})[A-Z]{{2}}\d\d(?:[ -]?[A-Z\d]{{4}}){{2,7}}"
    rf"(?:[ -]?[A-Z\d]{{1,3}})?{_END}",
    re.ASCII | re.IGNORECASE,
)
REMOTE_SHELLS = ("ssh", "autossh", "sftp", "mosh", "ssh-copy-id")
_SPACE = r"(?: |\\\r?\n)++"
# `git@host:repo`, `https://name@host` and `ssh name@host` are places, not people.
_EMAIL = re.compile(
    rf"\b(?:{'|'.join(REMOTE_SHELLS)})(?:{_SPACE}-\S{{1,80}}+(?:{_SPACE}[^\s-]\S{{0,200}}+)?){{0,12}}"
    rf"{_SPACE}[\w.-]+@"
    r"|(?<![\w.+$-])(?<!://)(\w[\w.+-]{0,63}+)(?<![.+])@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,63}+"
    r"(?!:\S|:\Z|\.?[\w-])"
)
_NAMED_NUMBER = re.compile(
    r"[+(]?(?:[A-Z]{1,4} ?)?[A-Za-z]{0,6}\d[A-Za-z\d]{0,33}+"
    r"(?:[ ().-]{1,2}(?:[A-Z]{0,4}\d[A-Za-z\d]{0,33}+|[A-Z]{1,4}\b)){0,9}"
)


def identities(text: str) -> Iterator[Span]:
    """All but the last four digits of each card and national id number."""
    for run in _DIGITS.finditer(text):
        start, end = run.start(), run.end() + 2
        for found in _CARD.finditer(text, start, end):
            if found[3] and _is_card(found[1] + found[3]):
                yield _but_last_four(text, found.start(), found.end(3))
            elif _is_card(found[1]):
                yield _but_last_four(text, *found.span(1))
        for found in _NATIONAL_ID.finditer(text, start, end):
            yield _but_last_four(text, *found.span())


def personal_data(text: str) -> Iterator[Span]:
    """The part to hide of each e-mail address, phone number and IBAN."""
    if "@" in text:
        is_copy = "scp " in text or "rsync " in text
        # After LIKE, an underscore is a wildcard.
        piece = re.compile("[^_]+" if "like " in text.lower() else ".+")
        for found in _EMAIL.finditer(text):
            if found[1] and not (is_copy and text.startswith(":", found.end())):
                start = found.start() + 1 if len(found[1]) > 2 else found.start()
                yield from (part.span() for part in piece.finditer(text, start, found.end(1)))
    for found in _PHONE.finditer(text):
        yield _but_last_four(text, *found.span())
    for found in _IBAN.finditer(text):
        iban = found[0].replace("-", " ")
        while iban and not _is_iban(iban.replace(" ", "")):
            iban = iban.rpartition(" ")[0]  # the last groups may be the next words
        if iban:
            yield _but_last_four(text, found.start(), found.start() + len(iban))


def named_number(text: str, start: int) -> Iterator[Span]:
    """All but the end of the number at `start`, whatever its shape."""
    if found := _NAMED_NUMBER.match(text, start):
        yield from _if_long(found)


def named_numbers(text: str) -> Iterator[Span]:
    """All but the end of each number in a field whose name says what it holds."""
    for found in _NAMED_NUMBER.finditer(text):
        yield from _if_long(found)


def _if_long(found: re.Match[str]) -> Iterator[Span]:
    if sum(map(str.isdigit, found[0])) > 4:
        yield _but_last_four(found.string, *found.span())


def _but_last_four(text: str, start: int, end: int) -> Span:
    kept = 0
    while kept < 4:
        end -= 1
        if text[end].isalnum():
            kept += 1
    return start, end


def _is_card(number: str) -> bool:
    digits = [int(digit) for digit in number if digit.isdecimal()]
    doubled = sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    passes_luhn = (sum(digits[::-2]) + doubled) % 10 == 0
    return passes_luhn and bool(_ISSUED.fullmatch("".join(map(str, digits))))


def _is_iban(iban: str) -> bool:
    turned = iban[4:] + iban[:4]
    is_long = len(iban) >= 15 and sum(map(str.isdigit, iban)) >= 8
    return is_long and int("".join(str(int(sign, 36)) for sign in turned)) % 97 == 1
