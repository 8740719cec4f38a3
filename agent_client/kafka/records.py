"""What a record on a decisions topic holds."""

import hashlib
import hmac
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from confluent_kafka import Message
from pydantic import Field, TypeAdapter
from standardwebhooks import Webhook

from agent_client.models import Callback, Model, Problem, Request


class Refused(Model):
    type: Literal["request.refused"] = "request.refused"
    data: Problem


class Answer(NamedTuple):
    id: str  # its webhook-id
    data: Request | Problem


_VALUE: TypeAdapter[Callback | Refused] = TypeAdapter(
    Annotated[Callback | Refused, Field(discriminator="type")]
)


def refusal_id(key: bytes, value: bytes) -> str:
    """It tells a sender whether the refused record is its own, or another under the same key."""
    return f"msg_refused_{hashlib.sha256(key + value).hexdigest()[:32]}"


def verified(record: Message, webhook: Webhook) -> Answer | None:
    """What a record says, if the server signed it for this key.

    Unlike a callback, it may be of any age: a topic can be read days later.
    """
    try:
        headers = {
            n: v.decode() for n, v in dict(record.headers() or ()).items() if type(v) is bytes
        }
        message_id, body = headers["webhook-id"], (record.value() or b"").decode()
        signed_at = datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)
        right = webhook.sign(message_id, signed_at, body).encode()
        given = headers["webhook-signature"].encode().split()
        if not any(hmac.compare_digest(right, each) for each in given):
            return None
        data = _VALUE.validate_json(body).data
    except (KeyError, ValueError, OverflowError, OSError):
        return None
    # The signature does not cover the record's key, so a decision names the key that it is for.
    if isinstance(data, Request) and (data.correlation_id or "").encode() != record.key():
        return None
    return Answer(message_id, data)
