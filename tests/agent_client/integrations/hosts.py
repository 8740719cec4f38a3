"""What the shared suites need of a framework: an agent with a scripted model, called a host.

To test a new adapter, subclass `Host` in test_<adapter>.py, and name that as the `host_class` of
a subclass of one of the suites. test_pydantic_ai.py is an example.
"""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from agent_client import AsyncClient

PROMPT = "My parcel arrived broken, please refund it"
NEVER_MIND = "Never mind"
WORDS = "I had counted the postage twice."
CONVERSATION = "conversation-1"


@dataclass
class Call:
    id: str
    args: dict
    name: str = "refund"


REFUND = Call("call-1", {"order": "A-17", "amount": 850})
LOOKUP = Call("1", {"order": "A-17"}, "lookup")


def refund(order="A-17", amount=850, call_id=None):
    return Call(call_id or f"call-{order}", {"order": order, "amount": amount})


@dataclass
class Host:
    """A subclass adds `async def run(calls)`, in which the model makes those calls in one turn.

    That returns what the model then reads, by the id of each call. Running the same calls again
    is a replay. For `FrameworkSuite`, also add `run_blocking(calls)`, the `context_type` that a
    tool may take, and `after_the_gate(change)`, which has `change(args)` alter an approved call.
    """

    options: dict = field(default_factory=dict)  # of the adapter
    ran: list = field(default_factory=list)
    more_tools: list = field(default_factory=list)
    agent_options: dict = field(default_factory=dict)
    then: list = field(default_factory=list)  # the model's later turns: its words and its calls
    folder: Path | None = None

    knows_schema = True  # the adapter is told a tool's parameters
    gives_words = True  # and what the model wrote beside a call
    undoes_changes = False  # a call that is changed after the gate runs as it was approved
    unknown_tool_errors = ()  # what the framework raises when the model names no real tool

    def next_turn(self, answered):
        """What the model says and calls, once the calls with these ids have their results."""
        left = (turn for turn in self.then if turn[1][0].id not in answered)
        return next(left, ("done", []))

    def refund_tool(self):
        def refund(order: str, amount: int, currency: str = "EUR") -> str:
            """Refund an order."""
            self.ran.append((order, amount))
            if order == "broken":
                raise RuntimeError("the bank is closed")
            return f"refunded {amount} {currency}"

        return refund

    @property
    def tools(self):
        return [self.refund_tool(), *self.more_tools]


class Durable:
    """Mix it into a host, and add `write(prompt)` and `resume(request)`.

    Each of those builds the agent anew, and returns the ids of the requests that it paused on.
    """

    async def start(self, calls):
        self.options["durable"] = True
        self.calls, self.results, self.saved = calls, {}, None
        return await self.write(PROMPT)

    async def run(self, calls):
        ids = await self.start(calls)
        while ids:
            waits = [asyncio.create_task(AsyncClient().wait(each)) for each in ids]
            request = await next(asyncio.as_completed(waits))
            for wait in waits:
                wait.cancel()
            ids = await self.resume(request)
        return self.results
