"""Reads each kind of value in the policy file from the text that a person typed.

A refusal is a ValueError that gives the cause and the remedy.
"""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from agent_client.durations import to_seconds
from bot.policy.loading.faults import suggest
from bot.policy.loading.parse_hours import read_hours
from bot.policy.model import ANYONE
from bot.policy.names import normalise_person, quoted
from bot.policy.working_hours import Hours

BLANK = "has no value: give it one, or remove it"

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("takes one value, not a list or keys: write just one, in quotes")
    if not value:
        raise ValueError(BLANK)
    return str(value)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"{quoted(text)} is neither true nor false: write one of those")
    return _FLAGS[text.lower()]


def read_quorum(text: str) -> str | int:
    if text.lower() in ("any", "all", "majority"):
        return text.lower()
    if not re.fullmatch(r"0*[1-9][0-9]{0,3}(\.0+)?", text):
        raise ValueError(f"{quoted(text)} is not a quorum: write any, all, majority or 1, 2, 3…")
    return int(float(text))


def read_share(text: str) -> float:
    number = re.fullmatch(r"([0-9]*\.?[0-9]+(?:e-[0-9]+)?) ?(%?)", text)
    if number:
        share = float(number[1]) / 100 if number[2] else float(number[1])
        if share <= 1:
            return share
    raise ValueError(f"{quoted(text)} is not a share: write a number from 0 to 1, such as 0.05")


def read_glob(text: str) -> str:
    # A pattern that can never match would let requests pass its rule by.
    if not text.isprintable() or re.search("[“”\u2018\u2019]", text):
        raise ValueError(f"{quoted(text)} holds a curly quote or a hidden character: retype it")
    if re.search(r"[|,{]|^\^|\$$|^\.\*", re.sub(r"\[.+?\]", "_", text[:1000])):
        raise ValueError(
            f'{quoted(text)} is not one glob, such as "refund_*": write a rule for each name, '
            "or put a character that is part of the name in brackets, as [,]"
        )
    if len(text) > 200:
        raise ValueError("is longer than any name can be: keep it to 200 characters")
    return text


def read_amount(text: str) -> Decimal:
    # No commas: 1,000 is a thousand to some and one to others.
    digits = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text)
    number = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", digits)
    if not number or not Decimal("1e-18") <= Decimal(digits) <= Decimal("1e24"):
        raise ValueError(
            f"{quoted(text)} is not an amount: write a number above 0 and up to 1e24, with no "
            "currency or commas, such as 2000 or 99.50"
        )
    plain = f"{Decimal(digits):f}"
    return Decimal(plain.rstrip("0") if "." in plain else plain)


def read_count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,5}(\.0+)?", text):
        raise ValueError(f"{quoted(text)} is not a count: write a whole number from 1 to 999999")
    return int(float(text))


def read_window(text: str) -> float:
    if re.search(r"[0-9] ?M\b|(?i:month|year|[0-9] ?(?:mo|y)\b)", text):  # 1M would be a minute
        raise ValueError("has no months or years: write 30d or 365d, or 1m for a minute")
    bare_unit = text.lower() in ("second", "minute", "hour", "day", "week")  # as in `per: day`
    return to_seconds(f"1 {text}" if bare_unit else text)


def read_hours_list(value: Any) -> Hours:
    return read_hours(", ".join(map(read_text, as_list(value))))


def read_name(text: str) -> str:
    """A pasted non-breaking space is a space, and the joiners inside an emoji may stay."""
    text = unicodedata.normalize("NFC", text)
    name = re.sub(r"[^\S\n\r\v\f\x1c-\x1f\x85\u2028\u2029]", " ", text)
    hidden = [
        character
        for character in re.sub("[\u200c\u200d\U000e0020-\U000e007f]", "", name)
        # Python takes an emoji that is newer than itself for unassigned.
        if not character.isprintable() and unicodedata.category(character) != "Cn"
    ]
    if len(name) > 200 or "\n" in name:
        raise ValueError("keep it to one line of at most 200 characters")
    if hidden:
        raise ValueError(f"holds the hidden character U+{ord(hidden[0]):04X}: retype it")
    return name


def read_variable(text: str) -> str:
    # The message does not repeat the text, which may be the key itself: 32 letters and digits.
    if not re.fullmatch(r"(?![A-Z0-9]{32}$)[A-Z_][A-Z0-9_]*", text) or text.lower() in _FLAGS:
        raise ValueError(
            "must name an environment variable, in capitals, such as PAGERDUTY_ROUTING_KEY: "
            "keep the key itself in that variable"
        )
    return text


def read_arguments(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) and value.lower() in (*_FLAGS, "all", "none", "*"):
        raise ValueError("takes the names of arguments: write [amount, note], or [] for none")
    names = tuple(dict.fromkeys(map(read_text, as_list(value))))
    if any("," in name for name in names):
        raise ValueError("holds several names in one: write them as a list, [amount, note]")
    return names


def read_vary(value: Any) -> tuple[str, ...]:
    """Names of arguments. People put `args.` before them, as they must in `by`."""
    return tuple(dict.fromkeys(name.removeprefix("args.") for name in read_arguments(value)))


def read_choice(text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise ValueError(f"{quoted(text)} is not a choice: {suggest(text, choices)}")
    return text.lower()


def read_keys(value: Any, sample: str) -> dict[str, Any]:
    """The keys of a limit or of `repeats`, in lower case. `sample` shows how to write them."""
    if not isinstance(value, dict):
        raise ValueError(f"needs keys of its own: write it like {sample}")
    # Inside {...}, YAML ends a value at a comma and takes what follows for a key.
    if any(item == "" and not key.isidentifier() for key, item in value.items()):
        raise ValueError(
            "YAML cuts a value at its comma: write 2000 for 2,000, put an expression in "
            "single quotes, and put a space after each colon"
        )
    return {key.lower(): item for key, item in value.items()}


def read_reference(what: str, name: str, known: Mapping[str, str]) -> str:
    """A route's or role's name as its definition spells it. `known` is keyed by lower case."""
    if name.casefold() not in known:
        raise ValueError(f"there is no {what} {quoted(name)}: {suggest(name, known.values())}")
    return known[name.casefold()]


def read_person(value: Any, roles: Mapping[str, str]) -> str:
    """A person, a group, "role:name" or `anyone`."""
    if isinstance(value, dict) and list(value) == ["role"]:  # how YAML reads `role: finance`
        value = f"role:{read_text(value['role'])}"
    text = read_text(value)
    if text.lower() == ANYONE:
        return ANYONE
    if text.lower().startswith("role:"):
        return "role:" + read_reference("role", text[5:].strip(), roles)
    try:
        return normalise_person(text)
    except ValueError:
        if text.casefold() in roles:
            raise ValueError(f"{quoted(text)} is a role: write role:{text}") from None
        raise
