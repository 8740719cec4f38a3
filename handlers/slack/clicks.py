"""What each button does."""

from functools import partial

from bot.core import asking_agent, edits, run_approvals, votes
from bot.core.votes import Verdict
from bot.slack.cards import modals
from bot.slack.cards.blocks import read_handle
from bot.slack.cards.buttons import Action
from bot.slack.cards.modal_state import ModalState
from handlers.slack.interaction import Interaction, Response
from handlers.slack.pausing import click_pause


async def vote(choice: Verdict, it: Interaction, for_run: bool = False) -> None:
    if not _page(it):  # a later page of the form keeps the choice that opened it
        it.state.for_run = for_run
    cast = partial(
        votes.cast,
        user=it.user,
        revision=it.revision,
        choice=choice,
        unmasked=it.click.unmasked,
        for_run=it.state.for_run,
    )
    request, seats, needs_form = await it.reviews.act(it.click, cast)
    if needs_form:
        draw = partial(modals.approve, page=_page(it)) if choice == "approve" else modals.reject
        await it.draw([request], lambda: draw(request, seats, it.state))
    else:
        await it.done(request)


async def edit(it: Interaction) -> None:
    begin = partial(edits.begin_edit, user=it.user, revision=it.revision)
    request, seats, _ = await it.reviews.act(it.click, begin)
    await it.draw([request], partial(modals.edit, request, seats, it.state, _page(it)))


async def ask(it: Interaction) -> None:
    begin = partial(asking_agent.begin_question, user=it.user, revision=it.revision)
    request = (await it.reviews.act(it.click, begin)).request
    await it.draw([request], partial(modals.ask, request, it.state))


async def answer(it: Interaction) -> None:
    check = partial(votes.check_seat, user=it.user, revision=it.revision)
    request = (await it.reviews.act(it.click, check)).request
    await it.draw([request], partial(modals.answer, request, it.state))


async def forward(it: Interaction) -> None:
    check = partial(votes.check_seat, user=it.user, revision=it.revision)
    request = (await it.reviews.act(it.click, check)).request
    draw = partial(modals.forward, request, it.user, it.state)
    await it.show(await it.queries.draw(it.user, [request], draw))


async def take_over(it: Interaction) -> None:
    take = partial(votes.take_over, user=it.user, revision=it.revision)
    await it.done((await it.reviews.act(it.click, take)).request)


async def stop(it: Interaction) -> None:
    await it.done(
        (await it.reviews.act(it.click, partial(run_approvals.stop, user=it.user))).request
    )


async def hand_back(it: Interaction) -> None:
    await it.done((await it.reviews.act(it.click, partial(votes.hand_back, user=it.user))).request)


async def judge(choice: Verdict, it: Interaction) -> None:
    verdict = partial(
        votes.judge_afterwards, user=it.user, choice=choice, unmasked=it.click.unmasked
    )
    request, _, needs_form = await it.reviews.act(it.click, verdict)
    draw = partial(modals.agree, request, it.state, _page(it))
    await (it.draw([request], draw) if needs_form else it.done(request))


async def details(it: Interaction) -> None:
    request = (await it.reviews.act(it.click, partial(votes.read, user=it.user))).request
    run = await it.queries.same_run(request, it.user)
    turns = await it.queries.exchange(request)
    texts = await it.queries.attached_texts(request)
    draw = partial(modals.details, request, run, turns, texts, it.user, _page(it))
    await it.show(await it.queries.draw(it.user, [request, *run, *turns], draw))


async def open_card(it: Interaction) -> None:
    blocks = await it.queries.card(it.user, it.request_id)
    await it.show(modals.modal("Request", blocks, _without_message(it)))
    await _adopt_batch(it)


async def together(it: Interaction) -> None:
    ids = it.state.handle.split()
    if it.click.message:
        ids = await it.queries.start_of_burst(it.user, it.click.message, ids) + ids
    requests = await it.reviews.open_together(it.user, ids)
    waiting = (await it.queries.waiting_for(it.user)).total
    draw = partial(modals.together, requests, len(ids), waiting, _without_message(it))
    await it.draw([request for request, _ in requests], draw)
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


async def refresh(it: Interaction) -> None:
    await it.ack()
    await it.context.views.publish_home(it.user)


async def nothing(it: Interaction) -> None:
    await it.ack()


def _page(it: Interaction) -> int:
    return int(it.body["actions"][0]["action_id"].partition(":")[2] or 0)


def _without_message(it: Interaction) -> ModalState:
    """A batch message is shared by many requests, so the outbox redraws it, not a click."""
    return ModalState(home=it.state.home)


async def _adopt_batch(it: Interaction) -> None:
    if it.click.message:
        rows = (block.get("accessory") for block in it.body["message"].get("blocks", ()))
        ids = [read_handle(button["value"]).request_id for button in rows if button]
        await it.reviews.adopt_batch(it.click.message, ids)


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
    Action.PAUSE: partial(click_pause, True),
    Action.RESUME: partial(click_pause, False),
    Action.REFRESH: refresh,
    Action.NOTHING: nothing,
}
