"""Fixtures for every folder. `tests/harness.py` says what they give."""

import pytest

from tests.harness import Signoff


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'signoff.db'}"


@pytest.fixture
def transport():
    """Parametrize a test by this name to run it over signed HTTP too."""
    return "socket"


@pytest.fixture
async def signoff(tmp_path, database_url, transport):
    async with Signoff(tmp_path, database_url, transport) as running:
        yield running
