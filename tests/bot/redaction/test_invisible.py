import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.redaction import visible


def tags(word):
    return "".join(chr(0xE0000 + ord(letter)) for letter in word)


@pytest.mark.parametrize(
    "code",
    [
        *(0x0, 0x8, 0xD, 0x1B, 0x7F, 0x85, 0xA0, 0xAD, 0x34F, 0x61C, 0x115F, 0x180E, 0x2003),
        *(0x200B, 0x200C, 0x200D, 0x200F, 0x2028, 0x202E, 0x2060, 0x2066, 0x2800, 0x3000, 0x3164),
        *(0xD800, 0xE000, 0xFE0F, 0xFEFF, 0xFFA0, 0xFFFF, 0xE0041, 0xE0100),
    ],
)
def test_an_unseen_character_is_spelled_out(code):
    assert visible(f"a{chr(code)}b") == f"a⟨U+{code:04X}⟩b"


@pytest.mark.parametrize(
    "text",
    [
        "two\nlines\twith a tab",
        "مرحبا بالعالم",
        "שָׁלוֹם",
        "می\u200cخواهم",
        "क्\u200dष क्\u200cष",
        "അവന്\u200d",
        "ශ්\u200dරී",
        "山田\u3000太郎 葛\U000e0100城 한국어",
        "👩🏽\u200d💻 👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🇫🇷 🫨",
        "🏴" + tags("gbsct\x7f"),
    ],
)
def test_every_script_stays_readable(text):
    assert visible(text) == text


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("😀\ufe0f\ufe0f\ufe01\U000e0142", 3),
        ("🏴" + tags("obey\x7f"), 5),
        ("می\u200c\u200d\u200cخ", 2),
        ("1\ufe0f2\ufe0f", 2),
        ("葛\U000e0100\U000e0100", 1),
    ],
)
def test_a_needed_character_cannot_carry_a_message(text, marks):
    assert visible(text).count("⟨U+") == marks


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_no_control_or_direction_character_is_left_and_once_is_enough(text):
    shown = visible(text)
    assert visible(shown) == shown
    for character in set(shown) - {"\n", "\t"}:
        assert unicodedata.category(character) != "Cc"
        assert unicodedata.bidirectional(character) not in {"RLO", "LRO", "RLE", "LRE", "RLI"}
