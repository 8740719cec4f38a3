"""Masking JSON values, and warning of a mask that may hide more than a secret."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.display.values import show_text
from bot.redaction import MASK, redact, redact_value, suspicious
from tests.bot.redaction.values import BEGIN, BODY, CARD, END, TOKENS, key_lines

quick = settings(derandomize=True, max_examples=200, deadline=None)


def test_a_name_beside_the_value_counts_too():
    value = {"env": [{"name": "DB_PASSWORD", "value": "x"}], "argv": ["--token", "x", "prod"]}
    assert redact_value(value) == {
        "env": [{"name": "DB_PASSWORD", "value": MASK}],
        "argv": ["--token", MASK, "prod"],
    }


@pytest.mark.parametrize("value", ["$ecret", "hello/world", "abc***", "john.smith", "my_password"])
def test_a_secrets_own_field_is_masked_though_it_could_be_a_name(value):
    assert redact_value({"password": value}) == {"password": MASK}


def test_a_secret_that_is_absent_or_a_switch_is_shown_as_such():
    value = {"password": None, "secret": True, "token": ""}
    assert redact_value(value) == value


def test_show_lifts_personal_data_only_at_any_depth():
    value = {
        "to": "ana@example.com",
        "deep": [{"Email": "ana@example.com", "phone": 4155550132}],
        "ssn": 780511201,
        "n": int(CARD),
    }
    assert redact_value(value, show=["EMAIL", "ssn", "n"]) == {
        "to": f"a{MASK}@example.com",
        "deep": [{"Email": "ana@example.com", "phone": f"{MASK}0132"}],
        "ssn": f"{MASK}1201",
        "n": f"{MASK}1111",
    }


def test_keys_are_masked_and_no_entry_is_lost():
    masked = redact_value({"ana@example.com": 1, "amy@example.com": 2, TOKENS[0]: 3})
    assert masked == {f"a{MASK}@example.com": 1, f"a{MASK}@example.com (2)": 2, MASK: 3}


def test_suspicious_names_the_masks_that_could_hide_a_command():
    value = {
        "password": "x; rm -rf /",
        "steps": [{"token": "a$(reboot)"}, {"token": "plain"}],
        "script": 'eval password="x reboot"',
        "Authorization": "Bearer abc",
        "private_key": "\n".join([BEGIN, *key_lines(0), END]),
        "note": "a; b",
    }
    assert suspicious(value) == ["password", "steps[0].token", "script"]


@quick
@given(
    st.sampled_from([*TOKENS, f"password={BODY}", CARD]),
    st.integers(0, 60),
    st.sampled_from("\u200b\u200d\u202e\xad\x00\ufe0f\U000e0041"),
)
def test_an_invisible_character_does_not_free_a_secret(secret, place, unseen):
    shown = show_text(f"a {secret[:place]}{unseen}{secret[place:]} b")
    assert shown.replace(f"⟨U+{ord(unseen):04X}⟩", "") == f"a {redact(secret)} b"


def test_a_masked_variable_that_is_then_run_is_warned_of():
    scripts = ["TOKEN=reboot; $TOKEN", 'TOKEN=reboot\neval "${TOKEN}"', "TOKEN=abc; deploy $TOKEN"]
    assert suspicious(scripts) == ["[0]", "[1]"]


def test_a_command_hidden_in_one_word_of_a_list_is_warned_of():
    argv = ["deploy", "--token", "x1 reboot", "--password", "plain"]
    assert redact_value(argv) == ["deploy", "--token", MASK, "--password", MASK]
    assert suspicious({"argv": argv}) == ["argv[2]"]


@pytest.mark.parametrize(
    "place",
    [{"xpath": "//input[@id='password']"}, {"element": "the password box in the sign-in dialog"}],
)
def test_what_a_browser_types_is_masked_however_the_field_is_found(place):
    assert redact_value(place | {"text": "sunshine"}) == place | {"text": MASK}


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ({"headers": [["Authorization", "x; reboot"]]}, "headers[0][1]"),
        ({"command": "sshpass", "args": ["-p", "x reboot", "ssh"]}, "args[1]"),
        ({"mailgun_key": "a1B;reboot&B2x9"}, "mailgun_key"),
        ({"script": "eval pass\u200bword='x reboot'"}, "script"),
    ],
)
def test_a_mask_over_a_command_is_warned_of_however_the_secret_was_found(value, path):
    assert "reboot" not in str(redact_value(value))
    assert suspicious(value) == [path]


def test_a_token_is_masked_where_a_headers_name_would_stand():
    assert redact_value([f"x-{TOKENS[1]}", "1"]) == [f"x-{MASK}", "1"]
