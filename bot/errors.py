"""What the bot raises to its handlers, beside a Refusal."""

from collections.abc import Sequence

from storage.errors import Busy, StorageError, Tampered, Unavailable

__all__ = ["Busy", "NotFound", "SlackFault", "StorageError", "Tampered", "Unavailable"]


class NotFound(Exception):
    """No such request, or not this agent's."""


# Slack's errors that may pass. Any other will come again, however often the call is repeated.
_PASSING = frozenset(
    {
        "external_channel_migrating",
        "fatal_error",
        "fetch_members_failed",
        "internal_error",
        "org_login_required",
        "rate_limited",
        "ratelimited",
        "request_timeout",
        "service_unavailable",
        "team_added_to_org",
        "update_failed",
    }
)
NETWORK_REMEDIES = {
    "bad_certificate": (
        "The host's TLS certificate is not trusted, has expired or is for another name. Behind "
        "a proxy that inspects TLS, set SSL_CERT_FILE to a bundle that has its root certificate."
    ),
    "tls_failed": "The TLS handshake failed. Check that the address and its port speak HTTPS.",
    "dns_failed": (
        "DNS does not know the host's name. Check the address and the resolver, or set "
        "HTTPS_PROXY if this network needs a proxy."
    ),
    "proxy_unreachable": "The proxy does not answer. Check HTTPS_PROXY: http://HOST:PORT.",
    "proxy_needs_login": "The proxy wants a login. Set HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT.",
    "proxy_refused": "The proxy refuses to connect to the host. Have it allowed there.",
    "timed_out": "The host did not answer in time. Check the firewall and the proxy.",
    "unreachable": "The host does not answer. Check the address, the firewall and the proxy.",
}
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")


class SlackFault(Exception):
    """A call to Slack failed. The code is Slack's own, or one of NETWORK_REMEDIES."""

    def __init__(self, method: str, code: str, places: Sequence[str] = ()) -> None:
        super().__init__(f"{method}: {code}")
        self.method = method
        self.code = code
        self.places = places  # JSON pointers to the blocks that Slack refuses
        self.permanent = code not in _PASSING and code not in NETWORK_REMEDIES

    def remedy(self, place: str = "the channel") -> str:
        if self.code in NETWORK_REMEDIES:
            return f"Slack cannot be reached ({self.code}). {NETWORK_REMEDIES[self.code]}"
        if self.code in ("not_in_channel", "channel_not_found"):
            return f"The bot cannot post there: check the name, and invite the bot to {place}."
        if self.code == "is_archived":
            return f"{place} is archived. Unarchive it, or give the route another channel."
        if self.code in _BAD_TOKEN:
            return f"Slack refuses the bot's token ({self.code}). Set a valid SLACK_BOT_TOKEN."
        if self.code == "missing_scope":
            return f"The app lacks a scope for {self.method}. Reinstall it from manifest.yml."
        if self.code == "plan_upgrade_required":
            return "User groups need a paid Slack plan. Name the reviewers one by one."
        return f"Slack refused {self.method} for {place} ({self.code}). Run `signoff doctor`."
