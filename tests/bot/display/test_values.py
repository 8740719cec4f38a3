import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.display.values import show_fields, show_text, show_value
from bot.redaction import MASK
from tests.bot.redaction.values import JSON, TEXT


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("A-17", "A-17"),
        ('echo "hi" \\n', 'echo "hi" \\n'),
        ("007", '"007"'),
        (7, "7"),
        (1.0, "1.0"),
        ("true", '"true"'),
        (True, "true"),
        (None, "null"),
        ("", '""'),
        (" a", '" a"'),
        ("[1]", '"[1]"'),
        ([1, "1"], '[1, "1"]'),
        ({}, "{}"),
        ("a\u202eb", "a⟨U+202E⟩b"),
        ("a      amount: 5", '"a      amount: 5"'),
        (1234567890123456789, "1234567890123456789"),
    ],
)
def test_a_value_has_one_reading(value, shown):
    assert show_value(value) == shown


def test_fields_are_laid_out_to_be_read():
    args = {
        "sql": "DELETE FROM orders\namount: 5",
        "a\nb: 1": 2,
        "items": [{"sku": "A-17", "note": "n" * 50}, {"sku": "B-2"}],
        "password": "x",
    }
    assert show_fields(args).splitlines() == [
        "sql:",
        "  │ DELETE FROM orders",
        "  │ amount: 5",
        '"a\\nb: 1": 2',
        "items:",
        "  -",
        "    sku: A-17",
        f"    note: {'n' * 50}",
        '  - {"sku": "B-2"}',
        f"password: {MASK}",
    ]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\r\nb", ["a", "b"]),
        ("a\rb\r\nc", ["a⟨U+000D⟩b", "c"]),
        ("a\r\r\nb", ["a⟨U+000D⟩", "b"]),
        ("a\r\nb\nc", ["a⟨U+000D⟩", "b", "c"]),
    ],
)
def test_crlf_line_ends_are_plain_and_any_other_cr_is_spelled_out(text, lines):
    shown = show_fields({"file": text, "n": 1})
    assert shown.split("\n") == ["file:", *(f"  │ {line}" for line in lines), "n: 1"]
    assert show_text(text).split("\n") == lines


def test_depth_does_not_multiply_the_size():
    value = ["a\nb"] * 500
    for _ in range(30):
        value = {"k": value}
    assert len(show_fields(value)) < 1.1 * len(json.dumps(value))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(TEXT, JSON, max_size=4))
def test_only_a_fields_own_line_starts_at_the_margin(args):
    lines = show_fields(args).splitlines()
    assert sum(not line.startswith(" ") for line in lines) == len(args)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(JSON)
def test_a_value_never_reads_like_text_that_spells_it(value):
    shown = show_value(value)
    assert isinstance(value, str) or show_value(shown) != shown
