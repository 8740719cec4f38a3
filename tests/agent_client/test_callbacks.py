from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from agent_client import InvalidCallback, NotConfigured, Request, verify_callback
from agent_client.models import Callback

SECRET = "whsec_" + "c2VjcmV0" * 4
REQUEST = Request(
    id="r1",
    agent="shop",
    action="refund",
    status="approved",
    digest="",
    created_at=datetime.now(UTC),
)
BODY = Callback(timestamp=REQUEST.created_at, data=REQUEST).model_dump_json()


def signed(body=BODY, secret=SECRET, age=0):
    at = datetime.now(UTC) - timedelta(minutes=age)
    return {
        "Webhook-Id": "m1",
        "Webhook-Timestamp": str(int(at.timestamp())),
        "Webhook-Signature": Webhook(secret).sign("m1", at, body),
    }


def test_a_signed_callback_gives_its_request(monkeypatch):
    monkeypatch.setenv("SIGNOFF_CALLBACK_SECRET", f"{SECRET}\n")
    assert verify_callback(BODY.encode(), signed()) == REQUEST


@pytest.mark.parametrize(
    "forge",
    [
        lambda: (BODY.replace("refund", "payout"), signed()),
        lambda: (BODY, signed(secret="whsec_b3RoZXI=")),
        lambda: (BODY, signed(age=6)),
        lambda: (BODY, {}),
        lambda: (BODY, signed() | {"Webhook-Signature": "é"}),
        lambda: (BODY, signed() | {"Webhook-Timestamp": "nan"}),
        lambda: (b"\xff", signed(b"\xff")),
        lambda: ("{}", signed("{}")),
    ],
)
def test_anything_else_is_refused(forge):
    with pytest.raises(InvalidCallback):
        verify_callback(*forge(), SECRET)


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_!", "whsec_a", "an-api-key"])
def test_an_unusable_secret_verifies_nothing(secret, monkeypatch):
    monkeypatch.delenv("SIGNOFF_CALLBACK_SECRET", raising=False)
    with pytest.raises(NotConfigured):
        verify_callback(BODY, signed(), secret)
