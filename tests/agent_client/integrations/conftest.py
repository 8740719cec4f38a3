from tests.agent_client.sdk.conftest import policy, spawn, workspace
from tests.agent_client.sdk.support import need

__all__ = ["policy", "spawn", "workspace"]


def pytest_runtest_setup(item):
    """Skip before a server starts, and from one place, so that a framework is named once."""
    if hasattr(item, "callspec") and (kind := item.callspec.params.get("host")):
        need(kind.needs)
