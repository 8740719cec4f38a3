"""Fixtures for every folder. `tests/harness.py` says what they give."""

import os
import signal

import pytest

from chaos.postgresql import Cluster, Missing
from tests.harness import Signoff


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgresql"],
        default="sqlite",
        help="the database that the `database_url` and `signoff` fixtures use",
    )
    parser.addoption("--paced", action="store_true", help="enforce Slack's rate limits")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


def _forbid_skip(report):
    wanted = os.environ.get("SIGNOFF_TEST_ALL") == "1"
    if wanted and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"SIGNOFF_TEST_ALL=1 allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def postgresql():
    """This process's own cluster. A test that stops it must start it again."""
    try:
        cluster = Cluster(durable=False)
    except Missing as missing:
        pytest.skip(str(missing))
    with cluster:
        yield cluster


@pytest.fixture
def postgresql_url(postgresql):
    with postgresql.database() as url:
        yield url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'signoff.db'}"


@pytest.fixture
def database(request):
    """Parametrize a test by this name to choose its databases, whatever `--database` says."""
    return request.config.getoption("database")


@pytest.fixture
def database_url(request, database):
    return request.getfixturevalue(f"{database}_url")


@pytest.fixture
def transport():
    """Parametrize a test by this name to run it over signed HTTP too."""
    return "socket"


@pytest.fixture
def paced(request):
    """Parametrize a test by this name to run it under Slack's rate limits too."""
    return request.config.getoption("paced")


@pytest.fixture
async def signoff(tmp_path, database_url, transport, paced):
    async with Signoff(tmp_path, database_url, transport, paced) as running:
        yield running
