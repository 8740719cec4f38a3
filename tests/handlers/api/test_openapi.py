"""/openapi.json is true to the server."""

import asyncio
import os
import sys
from importlib.util import find_spec

import pytest
from jsonschema import Draft202012Validator

from handlers.api.endpoints import Requests
from tests.handlers.api.support import act, approve, claim

EXAMPLES = os.environ.get("SIGNOFF_FUZZ_EXAMPLES", "10")
# No schema can state the policy, the keys' callback URLs or what a duration is, so some requests
# that fit it are refused.
CONFIG = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "404", "409", "422"]

[parameters]
"path.id" = "{id}"
"""


async def test_it_lists_the_calls_that_the_server_has(signoff):
    paths = (await signoff.call("GET", "/openapi.json"))["paths"]
    served = {
        (route.method.lower(), route.path) for route in Requests(signoff.server.agents).routes()
    }
    assert {(method, path) for path in paths for method in paths[path]} == served


async def test_a_reply_has_exactly_the_fields_that_it_describes(signoff):
    document = await signoff.call("GET", "/openapi.json")
    request = await claim(signoff, await approve(signoff, await signoff.ask(timeout="1h")))
    for name, reply in (
        ("Request", await act(signoff, request, "outcome", {"status": "succeeded"})),
        ("Page", await signoff.call("GET", "/v1/requests")),
        ("Settled", await signoff.call("POST", "/v1/wait", {"ids": [request["id"]]})),
        ("Problem", await claim(signoff, request)),
    ):
        Draft202012Validator(document | {"$ref": f"#/components/schemas/{name}"}).validate(reply)
        schema = document["components"]["schemas"][name]
        assert set(schema["required"]) == set(reply) <= set(schema["properties"])


@pytest.mark.skipif(not find_spec("schemathesis"), reason="needs schemathesis")
async def test_schemathesis_finds_no_fault(signoff, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(**await signoff.ask("read_file")))
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{signoff.url}/openapi.json", "-H", f"Authorization: Bearer {signoff.key}"),
        *("--seed", "1", "--max-examples", EXAMPLES, "--phases", "coverage,fuzzing", "--no-color"),
        *("--checks", "all", "--suppress-health-check", "all", "--generation-database", "none"),
        cwd=tmp_path,
        env={"NO_PROXY": "*"},
        stdout=asyncio.subprocess.PIPE,
    )
    output = (await run.communicate())[0].decode()
    assert run.returncode == 0, output
    assert "Tested: 7" in output
