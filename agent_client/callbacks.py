"""Receiving the server's signed callbacks."""

import os
from collections.abc import Mapping

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from agent_client.errors import InvalidCallback, NotConfigured
from agent_client.models import Callback, Request


def verify_callback(
    body: bytes | str, headers: Mapping[str, str], secret: str | None = None
) -> Request:
    """Check a callback's signature and age, and return the request that it announces.

    `body` is the raw body, before any parsing. `secret` defaults to SIGNOFF_CALLBACK_SECRET.
    A callback may arrive twice, so claim the request before acting on it.
    """
    webhook = webhook_for(secret)
    try:
        return Callback.model_validate(webhook.verify(body, dict(headers))).data
    except WebhookVerificationError as error:
        raise InvalidCallback(f"The callback was refused: {error}") from None
    except (ValueError, OverflowError):
        raise InvalidCallback("The callback was refused: it is malformed") from None


def webhook_for(secret: str | None) -> Webhook:
    secret = (secret or os.environ.get("SIGNOFF_CALLBACK_SECRET", "")).strip()
    if not secret.startswith("whsec_"):
        raise NotConfigured(
            "Set SIGNOFF_CALLBACK_SECRET to the whsec_… secret that `signoff keys create` printed"
        )
    try:
        return Webhook(secret)
    except (ValueError, EmptyWebhookSecretError):
        raise NotConfigured("The callback secret is damaged: copy it again") from None
