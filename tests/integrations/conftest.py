from tests.sdk.conftest import desk, policy, spawn

__all__ = ["desk", "policy", "spawn"]
