"""What each button does."""

from functools import partial

from bot.core import approve_for_run, asking_agent, edits, handoffs, votes
from bot.core.votes import Verdict
from bot.slack.agent_controls import PAUSE_MEANS
from bot.slack.blocks import read_handle
from bot.slack.cards.buttons import Action
from bot.slack.views import modals
from bot.slack.views.modal_state import ModalState
from handlers.slack.interaction import Interaction, Response


async def vote(choice: Verdict, it: Interaction, for_run: bool = False) -> None:
    if not it.page:  # a later page of the form keeps the choice that opened it
        it.state.for_run = for_run
    request, seats, needs_form = await it.act(
        votes.cast, it.revision, choice, unmasked=it.click.unmasked, for_run=it.state.for_run
    )
    if not needs_form:
        await it.done(request)
    elif choice == "approve":
        await it.draw(request, lambda _: modals.approve(request, seats, it.state, it.page))
    else:
        await it.draw(request, lambda _: modals.reject(request, seats, it.state))


async def edit(it: Interaction) -> None:
    request, seats, _ = await it.act(edits.begin_edit, it.revision)
    await it.draw(request, lambda _: modals.edit(request, seats, it.state, it.page))


async def ask(it: Interaction) -> None:
    request = (await it.act(asking_agent.begin_question, it.revision)).request
    await it.draw(request, lambda _: modals.ask(request, it.state))


async def answer(it: Interaction) -> None:
    request = (await it.act(votes.check_seat, it.revision)).request
    await it.draw(request, lambda _: modals.answer(request, it.state))


async def forward(it: Interaction) -> None:
    request = (await it.act(votes.check_seat, it.revision)).request
    await it.draw(request, partial(modals.forward, request, it.user, it.state))


async def take_over(it: Interaction) -> None:
    await it.done((await it.act(handoffs.take_over, it.revision)).request)


async def stop(it: Interaction) -> None:
    await it.done((await it.act(approve_for_run.stop)).request)


async def hand_back(it: Interaction) -> None:
    await it.done((await it.act(handoffs.hand_back)).request)


async def judge(choice: Verdict, it: Interaction) -> None:
    request, _, needs_form = await it.act(
        votes.judge_afterwards, choice, unmasked=it.click.unmasked
    )
    if needs_form:
        await it.draw(request, lambda _: modals.agree(request, it.state, it.page))
    else:
        await it.done(request)


async def details(it: Interaction) -> None:
    await it.show(await it.context.reviews.details(it.click, it.page))


async def open_card(it: Interaction) -> None:
    blocks = await it.context.queries.card(it.user, it.request_id)
    await it.show(modals.modal("Request", blocks, _without_message(it)))
    await _adopt_batch(it)


async def together(it: Interaction) -> None:
    ids, state = it.state.handle.split(), _without_message(it)
    await it.show(await it.context.batches.decide_together(it.click, ids, state))
    await _adopt_batch(it)


async def timeline(it: Interaction) -> None:
    blocks = await it.context.finder.timeline(it.user, it.request_id)
    await it.show(modals.modal("Timeline", blocks, ModalState()))


async def search_older(it: Interaction) -> None:
    await it.ack()
    before, _, text = it.state.handle.partition(" ")
    blocks = await it.context.finder.find(it.user, text, float(before))
    reply = {"text": "From Signoff", "blocks": blocks, "replace_original": True}
    await it.context.slack.respond(it.body["response_url"], **reply)


async def pause(paused: bool, it: Interaction) -> None:
    agent = it.state.handle
    await it.ack()  # withdrawing may take a second
    await it.context.set_paused(it.user, agent, paused)
    await (it.done() if it.state.home else it.tell(f"Paused {agent}. {PAUSE_MEANS}"))


async def refresh(it: Interaction) -> None:
    await it.ack()
    await it.context.views.publish_home(it.user)


async def nothing(it: Interaction) -> None:
    await it.ack()


def _without_message(it: Interaction) -> ModalState:
    """A batch message is shared by many requests, so the outbox redraws it, not a click."""
    return ModalState(home=it.state.home)


async def _adopt_batch(it: Interaction) -> None:
    if it.click.message:
        rows = (block.get("accessory") for block in it.body["message"].get("blocks", ()))
        ids = [read_handle(button["value"]).request_id for button in rows if button]
        await it.context.batches.adopt(it.click.message, ids)


CLICKS: dict[Action, Response] = {
    Action.APPROVE: partial(vote, "approve"),
    Action.APPROVE_RUN: partial(vote, "approve", for_run=True),
    Action.STOP: stop,
    Action.REJECT: partial(vote, "reject"),
    Action.EDIT: edit,
    Action.ASK: ask,
    Action.ANSWER: answer,
    Action.FORWARD: forward,
    Action.TAKE_OVER: take_over,
    Action.HAND_BACK: hand_back,
    Action.YES: partial(judge, "approve"),
    Action.NO: partial(judge, "reject"),
    Action.DETAILS: details,
    Action.TURN_PAGE: details,
    Action.OPEN: open_card,
    Action.TOGETHER: together,
    Action.TIMELINE: timeline,
    Action.FIND: search_older,
    Action.PAUSE: partial(pause, True),
    Action.RESUME: partial(pause, False),
    Action.REFRESH: refresh,
    Action.NOTHING: nothing,
}
