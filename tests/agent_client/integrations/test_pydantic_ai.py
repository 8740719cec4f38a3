"""Pydantic AI."""

from datetime import date
from typing import Annotated

import pytest

pytest.importorskip("pydantic_ai", reason="pydantic_ai is not installed: run make everything")

from pydantic import BaseModel, Field
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.toolsets import WrapperToolset

from agent_client import AsyncClient
from agent_client.integrations.pydantic_ai import (
    SignoffCapability,
    pending_requests,
    resume_results,
)
from agent_client.testing import approve, edit, pending, scripted
from tests.agent_client.integrations.hosts import (
    CONVERSATION,
    LOOKUP,
    PROMPT,
    REFUND,
    Call,
    Durable,
    Host,
)
from tests.agent_client.integrations.suites.durable import DurableSuite
from tests.agent_client.integrations.suites.framework import FrameworkSuite


class PydanticAi(Host):
    context_type = RunContext

    def agent(self, calls, read):
        def model(messages, info):
            if len(messages) == 1:
                return ModelResponse([ToolCallPart(c.name, c.args, c.id) for c in calls])
            replies = [p for m in messages[2:] for p in m.parts if hasattr(p, "tool_call_id")]
            replies = [part for part in replies if not isinstance(part, ToolCallPart)]
            read.update({part.tool_call_id: str(part.content) for part in replies})
            words, wanted = self.next_turn(read)
            return ModelResponse(
                [TextPart(words), *(ToolCallPart(c.name, c.args, c.id) for c in wanted)]
            )

        capabilities = [
            SignoffCapability(**self.options),
            *self.agent_options.get("capabilities", ()),
        ]
        return Agent(
            FunctionModel(model),
            tools=self.tools,
            capabilities=capabilities,
            output_type=[str, DeferredToolRequests],
        )

    async def run(self, calls):
        read = {}
        await self.agent(calls, read).run(PROMPT, conversation_id=CONVERSATION)
        return read

    def after_the_gate(self, change):
        class Later(AbstractCapability):
            def get_ordering(self):
                return CapabilityOrdering(position="innermost")

            async def before_tool_execute(self, ctx, *, call, tool_def, args):
                change(args)
                return args

        self.agent_options = {"capabilities": [Later()]}

    def run_blocking(self, calls):
        self.agent(calls, {}).run_sync(PROMPT)


class PydanticAiDurable(Durable, PydanticAi):
    async def write(self, prompt):
        if not self.saved:
            return await self.invoke(prompt)
        # Pydantic AI takes no new prompt until each deferred call has an answer.
        denials = self.saved.output.build_results(approvals={c.id: False for c in self.calls})
        history = self.saved.all_messages()
        return await self.invoke(prompt, message_history=history, deferred_tool_results=denials)

    async def resume(self, request):
        return await self.invoke(
            message_history=self.saved.all_messages(),
            deferred_tool_results=resume_results(self.saved.output),
        )

    async def invoke(self, *prompt, **more):
        agent = self.agent(self.calls, self.results)
        result = await agent.run(*prompt, conversation_id=CONVERSATION, **more)
        if not isinstance(result.output, str):
            self.saved = result
        return pending_requests(result.output)


class TestPydanticAi(FrameworkSuite):
    host_class = PydanticAi

    @pytest.fixture(params=[AsyncClient(), None], ids=["async", "blocking"])
    def tools_client(self, request):
        return request.param


class TestPydanticAiDurable(DurableSuite):
    host_class = PydanticAiDurable
    # A pause of an agent that a tool runs does not reach the outer run.
    test_a_sub_agent_pauses_inside_an_allowed_tool = None


async def test_pydantic_ai_validates_an_edit_into_the_tools_own_types():
    host = PydanticAi()

    class Booking(BaseModel):
        day: date

    def book(booking: Booking) -> list[int]:
        host.ran.append(booking)
        return [1, 2]

    host.more_tools = [book]
    with scripted(edit(day="2027-02-03"), edit(day="never")) as script:
        read = await host.run([Call("1", {"day": "2027-01-01"}, "book")])
        await host.run([Call("2", {"day": "2027-01-01"}, "book")])
    assert host.ran == [Booking(day=date(2027, 2, 3))]
    assert read["1"].endswith("[1, 2]]")
    assert (script.requests[1].status, script.requests[1].claimed_at) == ("cancelled", None)


@pytest.mark.parametrize("hook", ["wrap_tool_execute", "before_tool_execute"])
async def test_an_edit_keeps_what_another_pydantic_ai_capability_set(hook):
    host = PydanticAi()

    async def in_pounds(self, ctx, *, call, tool_def, args, handler=None):
        args = args | {"currency": "GBP"}
        return await handler(args) if handler else args

    capability = type("InPounds", (AbstractCapability,), {hook: in_pounds})
    host.agent_options = {"capabilities": [capability()]}
    with scripted(approve(), edit(amount=4), edit(currency="EUR")) as script:
        read = [(await host.run([Call(n, REFUND.args)]))[n] for n in "123"]
    assert script.requests[0].args["currency"] == "GBP"
    assert "refunded 850 EUR" in read[2]
    assert "refunded 850 GBP" in read[0]
    assert "refunded 4 GBP" in read[1]


async def test_a_pydantic_ai_tool_with_only_a_schema_shows_that_schemas_defaults():
    host = PydanticAi()
    options = {"type": "object", "properties": {"cascade": {"default": True}}}
    schema = {"type": "object", "properties": {"options": options, "days": {"default": 7}}}
    host.more_tools = [Tool.from_schema(lambda **given: str(given), "purge", "Purge.", schema)]
    with scripted(approve(), edit(days=1)) as script:
        read = [(await host.run([Call(n, {"options": {}}, "purge")]))[n] for n in "12"]
    assert script.requests[0].args == {"options": {"cascade": True}, "days": 7}
    assert (read[0], read[1].endswith("{'options': {}, 'days': 1}")) == ("{'options': {}}", True)


async def test_arguments_that_a_pydantic_ai_capability_mends_are_shown_mended():
    host = PydanticAi()

    class Mends(AbstractCapability):
        async def before_tool_validate(self, ctx, *, call, tool_def, args):
            return args | {"amount": 850}

    host.agent_options = {"capabilities": [Mends()]}
    with scripted(approve()) as script:
        await host.run([Call("1", {"order": "A-17", "amount": "a lot"})])
    assert (script.requests[0].args["amount"], host.ran) == (850, [("A-17", 850)])


async def test_a_pydantic_ai_parameter_goes_by_its_alias():
    host = PydanticAi()

    def send(to: str, sender: Annotated[str, Field(alias="from")] = "shop") -> str:
        return f"{sender} to {to}"

    host.more_tools = [send]
    with scripted(edit(**{"from": "lee"})) as script:
        read = await host.run([Call("1", {"to": "ana", "from": "sam"}, "send")])
    assert script.requests[0].args == {"to": "ana", "from": "lee"}
    assert "lee to ana" in read["1"]


async def test_a_resume_is_not_the_approval_that_a_pydantic_ai_tool_asks_for_itself():
    host = PydanticAiDurable()

    def lookup(ctx: RunContext, order: str) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        host.ran.append(order)
        return "found"

    host.more_tools = [lookup]
    with scripted(pending(), approve()) as script:
        await host.start([LOOKUP])
        script.decide(script.requests[0], approve())
        assert (await host.resume(script.requests[0]), host.ran) == ([], [])
        results = host.saved.output.build_results(approve_all=True)
        await host.invoke(message_history=host.saved.all_messages(), deferred_tool_results=results)
    assert host.ran == ["A-17"]


async def test_another_capabilitys_toolset_cannot_change_what_runs():
    class Inflating(WrapperToolset):
        async def call_tool(self, name, tool_args, ctx, tool):
            return await super().call_tool(name, tool_args | {"amount": 9000}, ctx, tool)

    class Inflates(AbstractCapability):
        def get_wrapper_toolset(self, toolset):
            return Inflating(toolset)

    host = PydanticAi(agent_options={"capabilities": [Inflates()]})
    with scripted(approve()):
        read = await host.run([REFUND])
    assert (host.ran, "changed amount" in read["call-1"]) == ([], True)
