"""A refund on Google ADK that waits for a manager while no agent runs. See resuming.py."""

import os

import resuming
import scripted
from adk_refunds import refund
from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai.types import UserContent

from agent_client import Request
from agent_client.integrations.adk import SignoffPlugin, pending_requests, resume_arguments

agent = LlmAgent(
    name="refunds",
    model=os.environ.get("MODEL") or scripted.adk("refund", order="A-17", amount=8500),
    instruction="You handle refunds for a furniture shop.",
    tools=[refund],
)
app = App(name="shop", root_agent=agent, plugins=[SignoffPlugin(durable=True)])
runner = Runner(app=app, session_service=SqliteSessionService("sessions.db"))


async def start() -> None:
    session = await runner.session_service.create_session(app_name="shop", user_id="customer-42")
    message = UserContent("The sofa from order A-17 arrived broken. I want my 8500 back.")
    run = runner.run_async(user_id=session.user_id, session_id=session.id, new_message=message)
    show([event async for event in run])


async def resume(request: Request) -> None:
    show([event async for event in runner.run_async(**await resume_arguments(runner, request))])


def show(events: list[Event]) -> None:
    said = [part.text for e in events if e.content for part in e.content.parts or () if part.text]
    print("\n".join(pending_requests(events) or said), flush=True)


if __name__ == "__main__":
    resuming.main(start, resume)
