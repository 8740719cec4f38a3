from tests.agent_client.sdk.conftest import desk, policy, spawn
from tests.agent_client.sdk.support import need

__all__ = ["desk", "policy", "spawn"]


def pytest_runtest_setup(item):
    """Skip before a server starts, and from one place, so that a framework is named once."""
    if hasattr(item, "callspec") and (kind := item.callspec.params.get("host")):
        need(kind.needs)
