import pytest

from tests.handlers.api.support import Listener


@pytest.fixture
async def listener():
    async with Listener() as listening:
        yield listening
