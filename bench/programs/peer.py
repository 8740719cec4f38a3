"""The peer's own command, with Slack's address changed: it has no setting for that.

This runs in the peer's virtual environment.
"""

import os
from functools import partialmethod
from importlib import import_module

from slack_sdk.web.async_client import AsyncWebClient

if __name__ == "__main__":
    at_the_stand_in = partialmethod(AsyncWebClient.__init__, base_url=os.environ["SLACK_API_URL"])
    AsyncWebClient.__init__ = at_the_stand_in  # type: ignore[assignment,method-assign]
    import_module("awaithumans.cli.main").app()
