"""Only for tests/handlers/api/test_other_languages.py, which imports these from here."""

from tests.agent_client.conftest import policy, spawn, workspace

__all__ = ["policy", "spawn", "workspace"]
