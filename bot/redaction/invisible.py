"""Spells out the characters that a reader cannot see, except where a script needs them."""

import regex

_UNSEEN = r"[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\U0001D159]--[ \n\t\p{PCM}]]"
_JOINING = (
    r"[[\p{L}\p{M}]&&[\p{scx=Arabic}\p{scx=Syriac}\p{Nko}\p{Mongolian}\u0900-\u0DFF"
    r"\p{Myanmar}\p{Khmer}]--\p{scx=Latin}--\p{Default_Ignorable_Code_Point}]"
)
_WIDE = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}--\p{Default_Ignorable_Code_Point}]"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in region + "\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
# Each is allowed once after its base, so that no run of them can carry a message.
_NEEDED = "|".join(
    [
        rf"(?<={_JOINING})[\u200C\u200D]",
        r"(?<=\p{ExtPict}[\uFE0F\p{Emoji_Modifier}]?)\u200D(?=\p{ExtPict})",
        r"(?<=[\p{Emoji}--\p{ASCII}])[\uFE0E\uFE0F]",
        r"(?<=[0-9#*])\uFE0F(?=\u20E3)",
        rf"(?<=\U0001F3F4)(?:{_FLAGS})",
        r"(?<=\p{Han})[\uFE00-\uFE02\U000E0100-\U000E010F]",
        r"(?<=[\p{Mongolian}&&\p{L}])[\u180B-\u180F]",
        rf"(?<={_WIDE})\u3000(?={_WIDE})",
    ]
)
_ANY_UNSEEN = regex.compile(_UNSEEN, regex.V1)
_TO_MARK = regex.compile(rf"(?={_UNSEEN})(?:({_NEEDED})|.)", regex.V1 | regex.DOTALL)

# What can sit inside a word without parting it, for a reader or for a shell.
ZERO_WIDTH = regex.compile(rf"[{_UNSEEN}--\s]+", regex.V1)


def is_plain(text: str) -> bool:
    """Whether the text has no unseen character at all, needed or not."""
    if text.isascii():
        return text.isprintable() or text.replace("\n", "").replace("\t", "").isprintable()
    return not _ANY_UNSEEN.search(text)


def has_crlf(text: str) -> bool:
    """Whether every line ends in CRLF. In a mix, the difference may matter, and is shown."""
    return text.count("\r\n") == text.count("\n") > 0


def visible(text: str) -> str:
    """Spell out control, invisible and direction-changing characters, as in `⟨U+202E⟩`."""
    if is_plain(text):
        return text
    if has_crlf(text):
        text = text.replace("\r\n", "\n")
    return _TO_MARK.sub(lambda found: found[1] or f"⟨U+{ord(found[0]):04X}⟩", text)


def without_colours(output: str) -> str:
    """Remove a terminal's colour codes, which could separate a secret from its name."""
    return regex.sub(r"\x1b\[[0-9;]{0,30}m", "", output)
