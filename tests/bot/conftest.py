import os

import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, and an environment without settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().startswith(("SLACK_", "SIGNOFF_")):
            monkeypatch.delenv(name)
    return tmp_path
