"""Work on one agent's large requests holds up nobody else."""

import asyncio
import threading

import pytest

from bot.redaction import masking
from bot.services.admin import AdminService

NOTE = "The parcel came late and the box was wet through. " * 1500


class Masking:
    """Notes the threads that mask long text, and can hold them there."""

    def __init__(self, redact):
        self.threads, self.held, self.go = set(), threading.Event(), threading.Event()
        self._redact = redact
        self.go.set()

    def __call__(self, text, *more):
        if len(text) >= len(NOTE):
            self.threads.add(threading.current_thread())
            if not self.go.is_set():
                self.held.set()
                assert self.go.wait(20)
        return self._redact(text, *more)


@pytest.fixture
def masks(monkeypatch):
    watched = Masking(masking._redact)
    monkeypatch.setattr(masking, "_redact", watched)
    yield watched
    watched.go.set()


async def test_no_step_of_a_large_requests_life_masks_on_the_loop(signoff, masks):
    request = await signoff.ask(args={"amount": 5, "note": NOTE}, requested_by=signoff.sam.email)
    card = await signoff.card(request)
    await signoff.ana.open_home()
    await signoff.ana.command("/signoff", "pending")
    await signoff.ana.command("/signoff", f"show {request['id']}")
    for person, label in zip(signoff.people[1:], ("Details", "Edit", "Approve"), strict=False):
        await person.click(card, label)
        await person.sees_modal()
    await signoff.fill(signoff.ana, card, "Reject", {"Reason": "Too long"})
    assert (await signoff.decided(request))["status"] == "rejected"
    await signoff.delivered()
    assert masks.threads
    assert threading.current_thread() not in masks.threads


async def test_others_ask_and_decide_while_one_agents_text_is_being_masked(signoff, masks):
    other = (await signoff.add_key("other"))["key"]
    masks.go.clear()
    flood = asyncio.gather(*(signoff.ask(args={"note": NOTE}) for _ in range(8)))
    await signoff.eventually(masks.held.is_set)
    request = await signoff.ask(key=other, goal="Longer than is done on the loop. " * 100)
    await signoff.ana.click(await signoff.card(request), "Approve")
    assert (await signoff.decided(request, other))["status"] == "approved"
    masks.go.set()
    assert {each["status"] for each in await flood} == {"pending"}


@pytest.mark.parametrize("meanwhile", ["cancel", "pause"])
async def test_a_vote_that_is_overtaken_while_it_is_worked_out_does_not_count(
    signoff, masks, meanwhile
):
    request = await signoff.ask(evidence=[NOTE])
    card = await signoff.card(request)
    await signoff.delivered()
    masks.go.clear()
    click = asyncio.ensure_future(signoff.ana.click(card, "Approve"))
    await signoff.eventually(masks.held.is_set)
    if meanwhile == "cancel":
        await signoff.call("POST", f"/v1/requests/{request['id']}/cancel")
    else:
        await AdminService(signoff.store).set_paused(signoff.lee.id, "shop", True)
    masks.go.set()
    await click
    after = await signoff.get(request)
    assert (after["status"], after["votes"]) == ("cancelled", [])
