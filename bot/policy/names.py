"""People and channels, in the one form that the rest of the bot compares."""

import re

_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,10}")
_GROUP = re.compile(r"@[\w.-]{1,255}")
_CHANNEL = re.compile(r"#?([^\s#@,;:<>|&\"'`“”\u2018\u2019]{1,80})")
# In lower case, only the digit after the first letter tells an id from a name.
_USER_ID = re.compile(r"[UW][A-Z0-9]{1,20}|[uw]0[a-z0-9]{7,12}")
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]{1,20}|[cg]0[a-z0-9]{7,12}")
_MENTION = re.compile(r"<[@#]([A-Z0-9]+)(\|[^>]*)?>")


def normalise_person(text: str) -> str:
    """A lower-case e-mail address, a user id or a lower-case "@group"; else ValueError."""
    name = _unwrapped(text)
    if _USER_ID.fullmatch(name):
        return name.upper()
    if name.lower() in ("@here", "@channel", "@everyone"):
        raise ValueError(f"{name} is not a user group: for a whole channel, write anyone")
    if _EMAIL.fullmatch(name) or _GROUP.fullmatch(name):
        return name.lower()
    if name.count("@") > 1 or "," in name:
        raise ValueError(f"{quoted(name)} names several people: write them as a list, [one, two]")
    raise ValueError(
        f"{quoted(name)} names nobody: write an e-mail address, a user id such as U024BE7LH, "
        'or a user group such as "@finance-team"'
    )


def normalise_channel(text: str) -> str:
    """A lower-case "#name" or a channel id; else ValueError."""
    name = _unwrapped(text)
    if _CHANNEL_ID.fullmatch(name):
        return name.upper()
    if (match := _CHANNEL.fullmatch(name)) and name.isprintable():
        return f"#{match[1].lower()}"
    raise ValueError(
        f'{quoted(name)} is not a channel: write one name such as "#approvals", '
        "or an id such as C024BE91L"
    )


def quoted(text: str) -> str:
    """Text from the file, short, and with invisible characters spelt out."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def _unwrapped(text: str) -> str:
    mention = _MENTION.fullmatch(text.strip())
    return mention[1] if mention else text.strip()


def is_person(place: str) -> bool:
    """Whether a Slack id is a person's, and not a channel's."""
    return place.startswith(("U", "W"))
