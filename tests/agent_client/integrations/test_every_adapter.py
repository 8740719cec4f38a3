"""No adapter goes without the shared suite."""

import pkgutil
import runpy
from pathlib import Path

import pytest

from agent_client import integrations
from tests.agent_client.integrations.suites.adapter import AdapterSuite

ADAPTERS = [
    module.name
    for module in pkgutil.iter_modules(integrations.__path__)
    # `mcp` serves the tools for asking people, and gates none.
    if not module.name.startswith("_") and module.name != "mcp"
]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_an_adapter_has_a_test_file_that_runs_the_shared_suite(adapter):
    path = Path(__file__).with_name(f"test_{adapter}.py")
    assert path.exists(), f"Write {path.name}. hosts.py says how."
    tests = runpy.run_path(str(path), run_name=path.stem)  # skips if the framework is missing
    hosts = [
        suite.host_class
        for name, suite in tests.items()
        if name.startswith("Test") and issubclass(suite, AdapterSuite)
    ]
    assert path.stem in [host.__module__ for host in hosts], (
        f"{path.name} needs a Test class that subclasses a suite, with a host of its own."
    )
