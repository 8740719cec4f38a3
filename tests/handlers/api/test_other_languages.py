"""The samples for callers that are not written in Python."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.agent_client.conftest import policy, spawn, workspace
from tests.agent_client.support import begin
from tests.node import MODULES, npm_program

__all__ = ["policy", "spawn", "workspace"]

EXAMPLES = Path(__file__).parents[3] / "examples"
# What the sample does not send: each other body with only its required fields, and a wrong one.
LEAST = """
import type { components } from "./signoff.js";
type Schemas = components["schemas"];
export const least: [Schemas["Submission"], Schemas["Wait"], Schemas["Cancellation"]] =
  [{ action: "deploy" }, { ids: ["req_1"] }, {}];
export const given = (request: Schemas["Request"]): boolean => request.edited;
// @ts-expect-error
export const nameless: Schemas["Submission"] = { args: {} };
"""


async def finished(process):
    output, errors = await process.communicate()
    assert process.returncode == 0, (output + errors).decode()
    return output.decode()


async def test_a_generated_typescript_client_compiles_and_runs(workspace, spawn, tmp_path):
    generate, compile_ = npm_program("openapi-typescript"), npm_program("tsc")
    (tmp_path / "node_modules").symlink_to(MODULES)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "least.ts").write_text(LEAST)
    shutil.copy(EXAMPLES / "refund.ts", tmp_path)
    await finished(
        await spawn(generate, f"{workspace.url}/openapi.json", "--output", "signoff.d.ts")
    )
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    await finished(await spawn(compile_, *options, "refund.ts", "least.ts"))
    running = await spawn("node", "refund.js")
    await workspace.edit("A-17", amount="80")
    assert await finished(running) == "Refunding 80 for A-17\n"
    assert (await workspace.requests())[0].outcome.status == "succeeded"


async def test_the_github_jobs_step_deploys_once_approved(workspace, spawn, tmp_path, monkeypatch):
    workflow = yaml.safe_load((EXAMPLES / "github_deploy.yml").read_text())
    for name in ("RUN_ID", "REPOSITORY", "ACTOR", "SHA"):
        monkeypatch.setenv(f"GITHUB_{name}", f"the-{name.lower()}")
    (script := tmp_path / "deploy.sh").write_text('#!/bin/sh\necho "deployed $1"')
    script.chmod(0o755)
    running = await spawn("bash", "-ec", workflow["jobs"]["deploy"]["steps"][-1]["run"])
    await workspace.approve("the-sha")
    assert await finished(running) == "deployed the-sha\n"


@pytest.mark.parametrize("approved", [True, False])
async def test_the_n8n_workflows_calls_reach_its_action_only_if_approved(
    workspace, signoff, approved
):
    """This follows the nodes and makes their calls. It does not run n8n."""
    workflow = json.loads((EXAMPLES / "n8n_refund.json").read_text())
    nodes = {node["name"]: node["parameters"] for node in workflow["nodes"]}
    items = {}

    def fill(text):
        expression = r"\{\{ \$(?:\('(.+?)'\)\.item\.)?json\.(\w+) \}\}"
        return re.sub(expression, lambda found: items[found[1]][found[2]], text.removeprefix("="))

    async def follow(name):
        node, branch = nodes[name], 0
        if "url" in node:
            path = fill(node["url"]).removeprefix("http://127.0.0.1:8470")
            body = json.loads(fill(node.get("jsonBody", "null")))
            items[name] = items[None] = await signoff.call(node["method"], path, body)
            if items[name].http_status >= 400:  # n8n stops at an error
                return name
        elif "conditions" in node:
            [condition] = node["conditions"]["conditions"]
            branch = int(fill(condition["leftValue"]) != condition["rightValue"])
        onward = workflow["connections"].get(name)
        return await follow(onward["main"][branch][0]["node"]) if onward else "the end"

    running = begin(follow("Start"))
    await (workspace.approve("A-17") if approved else workspace.reject("A-17", "No"))
    assert await running == ("the end" if approved else "Claim")
    assert bool((await workspace.requests())[0].outcome) == approved
