"""The sample support agent's chores, on the real SDK. Its tools only say what they would do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field, TypeAdapter

from agent_client import AsyncClient, NotApproved, Question, requires_approval

VOUCHERS = 20

# The bounds reach the Edit form, which then refuses a negative refund.
Dollars = Annotated[int, Field(gt=0, le=10_000)]
_ORDERS = count(1300)


@dataclass(frozen=True, slots=True)
class Agent:
    client: AsyncClient
    waits: Callable[[str], None]  # tells the visitor what the agent is waiting for
    new_policy: Callable[[], Awaitable[None]]  # waits until the policy changes


Chore = Callable[[Agent], Awaitable[str]]


def _bounded(subject: str) -> dict[str, Any]:
    """The schema of a request that is made without the decorator, for a text and an amount."""
    properties = {subject: {"type": "string"}, "amount": TypeAdapter(Dollars).json_schema()}
    return {"type": "object", "properties": properties, "required": list(properties)}


async def refund(order: str, amount: Dollars) -> str:
    return f"Refunded ${amount} for order {order}."


def _new_order() -> str:
    """A scenario can be played again, and a limit remembers the orders of earlier plays."""
    return f"A-{next(_ORDERS)}"


async def large_refund(agent: Agent) -> str:
    gated = requires_approval(
        client=agent.client,
        question=lambda amount: f"Refund ${amount} for a laptop that arrived broken?",
        consequence="The money leaves today, and cannot be recalled.",
        evidence="Two photos show a cracked screen. The carrier logged damage.",
        confidence=0.9,
    )(refund)
    agent.waits("Waiting for approval to refund $850…")
    return await gated("A-1042", 850)


async def small_refund(agent: Agent) -> str:
    return await requires_approval(client=agent.client)(refund)("A-1077", 18)


async def refund_after_a_change(agent: Agent) -> str:
    agent.waits("A refund of $80 is next. Waiting for a manager to change the threshold…")
    await agent.new_policy()
    agent.waits("The policy has changed. Asking to refund $80…")
    await requires_approval(client=agent.client)(refund)(_new_order(), 80)
    return "Refunded $80 under the new policy."


async def many_refunds(agent: Agent) -> str:
    gated, order = requires_approval(client=agent.client)(refund), _new_order()
    await gated(order, 45)
    await gated(order, 45)
    agent.waits("Refunded $45 twice. Waiting for approval to do so a third time…")
    return await gated(order, 45)


async def reprints(agent: Agent) -> str:
    run_id = uuid4().hex
    agent.waits("Waiting for approval to reprint the first of four labels…")
    for order in ("A-1201", "A-1202", "A-1203", "A-1204"):
        await agent.client.request_approval(
            "reprint_label",
            {"order": order, "carrier": "Parcelway"},
            question="Reprint this shipping label?",
            evidence="The printer jammed on four labels.",
            run_id=run_id,
        )
    return "Reprinted four labels on one approval."


async def close_account(agent: Agent) -> str:
    @requires_approval(
        client=agent.client,
        question="Delete this customer's account?",
        consequence="Six years of orders and $120 of credit are erased.",
        evidence='The customer wrote: "Stop sending me all this. I want out."',
        alternatives=["Unsubscribe them from the newsletter", "Ask what they meant"],
        confidence=0.4,
    )
    async def delete_account(email: str) -> str:
        return f"Deleted the account of {email}."

    agent.waits("Waiting for approval to delete an account…")
    return await delete_account("robin@example.org")


async def suspect_order(agent: Agent) -> str:
    @requires_approval(
        client=agent.client,
        question="Stop this parcel before the van leaves?",
        consequence="If the order is honest, it arrives two days late.",
        evidence="The cardholder says they never placed the order.",
        rollback="Release the parcel for the next van.",
    )
    async def stop_parcel(order: str) -> str:
        return f"Stopped the parcel of order {order}."

    agent.waits("Waiting for approval to stop a parcel…")
    return await stop_parcel("A-1101")


async def generous_credit(agent: Agent) -> str:
    @requires_approval(
        client=agent.client,
        question="Give store credit for a late delivery?",
        evidence="The order was worth $60, and came one day late.",
    )
    async def give_credit(customer: str, amount: Dollars) -> str:
        return f"Gave {customer} ${amount} of credit."

    agent.waits("Waiting for approval to give $200 of credit…")
    return await give_credit("C-310", 200)


async def questioned_refund(agent: Agent) -> str:
    def answer(question: Question) -> tuple[str, dict[str, int]]:
        """A real agent would have its model write this."""
        agent.waits(f"{question.reviewer} asked: {question}\nReplied, and waiting for approval…")
        return "The $140 included $20 of express postage. I have left that out.", {"amount": 120}

    gated = requires_approval(
        client=agent.client,
        question=lambda amount: f"Refund ${amount} for boots that do not fit?",
        evidence="The boots cost $120, and came back unworn.",
        on_question=answer,
    )(refund)
    agent.waits("Waiting for approval to refund $140…")
    return await gated("A-1150", 140)


async def export(agent: Agent) -> str:
    await agent.client.request_approval("export_customers", {"to": "a personal drive"})
    return "Exported the customer list."


async def new_payout_account(agent: Agent) -> str:
    agent.waits("Waiting for support, then finance, to approve a new bank account…")
    request = await agent.client.request_approval(
        "change_payout_account",
        {"seller": "S-77", "iban": "GB82WEST12345698765432"},
        question="Pay this seller into a new bank account?",
        consequence="Friday's payout of $4,300 goes to the new account.",
    )
    return f"Changed the payout account of {request.args['seller']}."


async def disputed_invoice(agent: Agent) -> str:
    agent.waits("Waiting for approval to waive an invoice…")
    request = await agent.client.request_approval(
        "waive_invoice",
        {"invoice": "INV-204", "amount": 95},
        schema=_bounded("invoice"),
        question="Waive this invoice?",
        evidence="The customer says that Sam promised free installation.",
    )
    return f"Waived invoice {request.args['invoice']}."


async def draft_reply(agent: Agent) -> str:
    agent.waits("Waiting for feedback on a draft…")
    reply = await agent.client.request_feedback(
        "Is this reply too blunt?",
        action="send_reply",
        args={"draft": "Your warranty ended last week, so no."},
    )
    return f"Will rewrite the draft. {reply.reviewer} said: {reply.text}"


class Replacement(BaseModel):
    carrier: Literal["Post", "Courier"]
    days: int = Field(title="Days until it ships", ge=0, le=14)


async def replacement(agent: Agent) -> str:
    agent.waits("Waiting for a form on a replacement…")
    form = await agent.client.request_information(
        "How should the replacement kettle go out?", Replacement, action="ship_replacement"
    )
    return f"Booked the replacement: {form.carrier}, ships on day {form.days}."


async def notice(agent: Agent) -> str:
    await agent.client.inform("The carrier is on strike today. I am warning customers of delays.")
    return "Told #support, and went on without waiting."


async def legal_threat(agent: Agent) -> str:
    agent.waits("Waiting for a person to take over a case, and close it…")
    note = await agent.client.hand_off(
        "A customer threatens to sue. Can someone take over?",
        context={"ticket": "T-981", "last_message": "My lawyer will be in touch."},
    )
    return f"{note.reviewer} closed the case: {note.text}"


async def vouchers(agent: Agent) -> str:
    asked = [
        agent.client.request_approval(
            "send_voucher", {"customer": f"C-{400 + n}", "amount": 10}, schema=_bounded("customer")
        )
        for n in range(VOUCHERS)
    ]
    decided = sent = 0

    async def send(approval: Awaitable[object]) -> None:
        nonlocal decided, sent
        with suppress(NotApproved):
            await approval
            sent += 1
        decided += 1
        agent.waits(f"Asked to send {VOUCHERS} vouchers: {decided} decided…")

    agent.waits(f"Asked to send {VOUCHERS} vouchers…")
    await asyncio.gather(*map(send, asked))
    return f"Sent {sent} of {VOUCHERS} vouchers."


async def late_return(agent: Agent) -> str:
    agent.waits("Waiting for approval to accept a late return…")
    request = await agent.client.request_approval(
        "accept_return",
        {"order": "A-0988", "days_late": 3},
        question="Accept a return that is three days late?",
    )
    return f"Sent a return label for order {request.args['order']}."
