"""The samples on the SDK's two pages run as they are written."""

import asyncio
import re
from pathlib import Path

import pytest

from agent_client import Client
from agent_client.testing import answer, approve, pending, scripted
from examples import scripted as models
from tests.agent_client.support import need
from tests.agent_client.test_callbacks import SECRET, signed

DOCS = Path(__file__).parents[2] / "docs"
SAMPLES = [
    sample
    for page in ("sdk.md", "integrations.md")
    for sample in re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
]


def agreeable(request):
    if request.kind == "approval":
        return approve()
    return answer({"day": "2027-02-03", "carrier": "post"} if request.json_schema else "Fine")


def run(sample):
    for package in re.findall(r"(?m)^from (?!agent_client)([\w.]+)", sample):
        need(package)
    names = {"__name__": "sample"}
    exec(sample, names)
    return names


def sample_with(text):
    [sample] = [sample for sample in SAMPLES if text in sample]
    return run(sample)


def refund(amount: int) -> str:
    """Refund an order."""
    return f"paid {amount}"


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_a_sample_runs(sample):
    with scripted(agreeable):
        assert len(run(sample)) > 2


def through_adk(build):
    from google.adk.runners import InMemoryRunner

    runner = InMemoryRunner(app=build(models.adk("refund", amount=9), refund))
    return asyncio.run(runner.run_debug("Refund it", quiet=True))[-1].content


def through_langchain(build):
    agent = build(models.langchain("refund", amount=9), refund)
    return agent.invoke({"messages": ["Refund it"]})["messages"][-1].text


def through_openai(build):
    from agents import Runner

    agent = build(models.openai_agents("refund", amount=9), refund)
    return asyncio.run(Runner.run(agent, "Refund it")).final_output


def through_pydantic_ai(build):
    return asyncio.run(build(models.pydantic_ai("refund", amount=9), refund).run("Refund")).output


@pytest.mark.parametrize(
    ("text", "through"),
    [
        ("SignoffPlugin(only", through_adk),
        ("SignoffMiddleware()", through_langchain),
        ("gate_tools([function_tool", through_openai),
        ("SignoffCapability()", through_pydantic_ai),
    ],
)
def test_the_agent_that_a_sample_builds_is_gated(text, through):
    build = sample_with(text)["build"]
    with scripted(approve()):
        assert "paid 9" in str(through(build))


def test_the_durable_sample_pauses_and_resumes():
    sample = sample_with("SignoffMiddleware(durable=True)")
    from langgraph.checkpoint.memory import InMemorySaver

    agent = sample["build"](models.langchain("refund", amount=9), refund, InMemorySaver())
    with scripted(pending()) as script:
        [request_id] = sample["start"](agent, "Refund it", "thread-1")
        script.decide(request_id, approve())
        assert sample["resume"](agent, Client().get(request_id))["messages"][-1].text == "paid 9"


def test_the_callback_sample_acts_once(monkeypatch, capsys):
    from agent_client.models import Callback

    monkeypatch.setenv("SIGNOFF_CALLBACK_SECRET", SECRET)
    on_callback = sample_with("def on_callback")["on_callback"]
    with scripted(approve()):
        request = Client().submit("refund")
        body = Callback(timestamp=request.created_at, data=request).model_dump_json()
        statuses = [on_callback(body, headers) for headers in ({}, signed(body), signed(body))]
    assert (statuses, capsys.readouterr().out.count("Resuming")) == ([401, 200, 200], 1)
