"""What each button does."""

from functools import partial

from bot.cards import modals
from bot.cards.blocks import Action, read_handle
from bot.core import edits, votes
from bot.core.change import Change
from bot.core.request import Request
from bot.core.seats import Table, awaits, open_tables
from bot.core.shown import is_cut
from bot.core.votes import Verdict
from bot.core.world import World
from handlers.slack.visit import Response, Visit


async def vote(choice: Verdict, visit: Visit) -> None:
    cast = partial(votes.cast, user=visit.user, revision=visit.revision, choice=choice)
    change = await visit.run(cast)
    if change.needs_form:
        draw = partial(modals.approve, page=_page(visit)) if choice == "approve" else modals.reject
        await visit.show(draw(change.request, await seats(visit, change.request), visit.slip))
    else:
        await visit.done(change.request)


async def edit(visit: Visit) -> None:
    change = await visit.run(partial(edits.begin_edit, user=visit.user, revision=visit.revision))
    tables = await seats(visit, change.request)
    await visit.show(modals.edit(change.request, tables, visit.slip, _page(visit)))


async def answer(visit: Visit) -> None:
    await visit.show(modals.answer(await seated(visit), visit.slip))


async def forward(visit: Visit) -> None:
    request = await seated(visit)
    await visit.show(modals.forward(request, await seats(visit, request), visit.user, visit.slip))


async def take_over(visit: Visit) -> None:
    change = await visit.run(partial(votes.take_over, user=visit.user, revision=visit.revision))
    await visit.done(change.request)


async def judge(choice: Verdict, visit: Visit) -> None:
    change = await visit.run(partial(votes.judge_afterwards, user=visit.user, choice=choice))
    await visit.done(change.request)


async def details(visit: Visit) -> None:
    request = (await visit.run(partial(votes.read, user=visit.user))).request
    run = await visit.office.desks.same_run(request, visit.user)
    await visit.show(modals.details(request, run, _page(visit)))


async def open_card(visit: Visit) -> None:
    blocks = await visit.office.card_for(visit.user, visit.request_id)
    await visit.show(modals.modal("Request", blocks, _off_the_digest(visit)))
    await _adopt_digest(visit)


async def together(visit: Visit) -> None:
    ids = visit.slip.handle.split()
    requests = await visit.office.service.ledger.get_many(ids)

    def mine(world: World) -> list[tuple[Request, list[Table]]]:
        whole = (
            each for each in requests if awaits(each, world, visit.user) and not is_cut(each.args)
        )
        return [(request, _seats(request, visit.user, world)) for request in whole]

    await visit.show(
        modals.together(await visit.office.knowing(mine), len(ids), _off_the_digest(visit))
    )
    await _adopt_digest(visit)


async def seated(visit: Visit) -> Request:
    """The request at hand, if this person may act on it. A refusal is recorded like any other."""

    def check(change: Change) -> None:
        votes.seats_for(change.request, change.world, visit.user, visit.revision)

    return (await visit.run(check)).request


async def seats(visit: Visit, request: Request) -> list[Table]:
    return await visit.office.knowing(partial(_seats, request, visit.user))


def _seats(request: Request, user: str, world: World) -> list[Table]:
    return [at for at in open_tables(request, world) if at.seat_of(user)]


def _page(visit: Visit) -> int:
    return int(visit.body["actions"][0]["action_id"].partition(":")[2] or 0)


def _off_the_digest(visit: Visit) -> modals.Slip:
    """A digest is shared by many requests, so the outbox redraws it, not a click."""
    return modals.Slip(from_home=visit.slip.from_home)


async def _adopt_digest(visit: Visit) -> None:
    if visit.slip.clicked:
        rows = (block.get("accessory") for block in visit.body["message"].get("blocks", ()))
        ids = [read_handle(button["value"])[0] for button in rows if button]
        await visit.office.service.adopt_digest(*visit.slip.clicked[:2], ids)


CLICKS: dict[Action, Response] = {
    Action.APPROVE: partial(vote, "approve"),
    Action.REJECT: partial(vote, "reject"),
    Action.EDIT: edit,
    Action.ANSWER: answer,
    Action.FORWARD: forward,
    Action.TAKE_OVER: take_over,
    Action.YES: partial(judge, "approve"),
    Action.NO: partial(judge, "reject"),
    Action.DETAILS: details,
    Action.TURN_PAGE: details,
    Action.OPEN: open_card,
    Action.TOGETHER: together,
}
