"""The Signoff SDK: ask people in Slack before an agent acts.

Names load on first use, so importing the package costs next to nothing.
"""

TYPE_CHECKING = False  # importing `typing` would be most of this module's cost
if TYPE_CHECKING:
    from agent_client._client import AsyncClient as AsyncClient
    from agent_client._client import Client as Client
    from agent_client._decorator import requires_approval as requires_approval
    from agent_client._operations import Reply as Reply
    from agent_client.callbacks import verify_callback as verify_callback
    from agent_client.errors import AlreadyClaimed as AlreadyClaimed
    from agent_client.errors import ApiError as ApiError
    from agent_client.errors import Cancelled as Cancelled
    from agent_client.errors import ClaimRefused as ClaimRefused
    from agent_client.errors import Expired as Expired
    from agent_client.errors import Failed as Failed
    from agent_client.errors import InvalidCallback as InvalidCallback
    from agent_client.errors import InvalidReply as InvalidReply
    from agent_client.errors import InvalidRequest as InvalidRequest
    from agent_client.errors import NotApproved as NotApproved
    from agent_client.errors import NotConfigured as NotConfigured
    from agent_client.errors import Question as Question
    from agent_client.errors import Rejected as Rejected
    from agent_client.errors import SentBack as SentBack
    from agent_client.errors import SignoffError as SignoffError
    from agent_client.errors import Unreachable as Unreachable
    from agent_client.models import Request as Request

__all__ = [
    "AlreadyClaimed",
    "ApiError",
    "AsyncClient",
    "Cancelled",
    "ClaimRefused",
    "Client",
    "Expired",
    "Failed",
    "InvalidCallback",
    "InvalidReply",
    "InvalidRequest",
    "NotApproved",
    "NotConfigured",
    "Question",
    "Rejected",
    "Reply",
    "Request",
    "SentBack",
    "SignoffError",
    "Unreachable",
    "requires_approval",
    "verify_callback",
]

_HOMES = {
    "AsyncClient": "_client",
    "Client": "_client",
    "Reply": "_operations",
    "Request": "models",
    "requires_approval": "_decorator",
    "verify_callback": "callbacks",
}

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        home = import_module(f"{__name__}.{_HOMES.get(name, 'errors')}")
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return __all__
