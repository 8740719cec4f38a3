"""What a field's name says about its value."""

import pytest

from bot.redaction import MASK, redact_value


@pytest.mark.parametrize(
    "name",
    [
        *("password", "PassWord", "db_pass", "newPassword2", "clientSecret", "X-API-Key", "apikey"),
        *("OPENAI_API_KEY", "aws_secret_access_key", "accessToken", "Authorization", "cvv"),
        *("private_key_pem", "pass\u200bword", "ｐａｓｓｗｏｒｄ", "password_for_db", "pAsSwOrD"),
    ],
)
def test_a_secret_name_masks_any_value_and_show_cannot_lift_it(name):
    value = {"a": [{name: "plain"}, {name: 1234}, {name: {"inner": ["x"]}}]}
    masked = {"a": [{name: MASK}, {name: MASK}, {name: {"inner": [MASK]}}]}
    assert redact_value(value, personal=False, show=[name, "a"]) == masked


@pytest.mark.parametrize(
    "name",
    [
        *("max_tokens", "token_count", "idempotency_key", "key", "sort_key", "public_key"),
        *("secret_name", "api_key_id", "next_page_token", "author", "secretary", "shipping"),
        *("bypass", "token_type", "account_id", "order_number", "password_reset_url"),
    ],
)
def test_a_harmless_name_masks_nothing(name):
    assert redact_value({name: "12345678"}) == {name: "12345678"}
