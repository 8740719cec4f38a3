"""The npm packages that tests run against."""

import shutil
from pathlib import Path

import pytest

MODULES = Path(__file__).parent / "node_modules"


def npm_program(name):
    if not (shutil.which("node") and (path := MODULES / ".bin" / name).exists()):
        pytest.skip(f"{name} is not installed: install Node.js 20 or later and run make everything")
    return str(path)
