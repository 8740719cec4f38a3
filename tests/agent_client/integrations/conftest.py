import pytest

pytest.register_assert_rewrite("tests.agent_client.integrations.suites")
