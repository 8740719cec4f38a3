"""Only for tests/handlers/api/test_other_languages.py, which imports this from here."""

from tests.agent_client.support import begin

__all__ = ["begin"]
