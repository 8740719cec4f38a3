"""Run against 0.1.0's source: does one thing that its manual describes, and prints the result."""

import json
import sys
from typing import Literal

from pydantic import BaseModel

from agent_client import Client, NotApproved, requires_approval, verify_callback

client = Client()


class Delivery(BaseModel):
    carrier: Literal["post", "courier"]


@requires_approval(goal="Refund a damaged order", timeout="1h", idempotency_key="once")
def refund(amount: int) -> str:
    return f"refunded {amount}"


def withdraw():
    return client.cancel(client.submit("deploy", {}), "Not needed").status


def resume(body, headers):
    request = client.claim(verify_callback(body, json.loads(headers)))
    return request.checkpoint, client.report(request, "succeeded").outcome


try:
    print(eval(sys.argv[1]))
except NotApproved as refusal:
    print(type(refusal).__name__, refusal.reason)
client.list()  # whatever state the request is in, the old models must read it
