"""What each button does."""

from functools import partial

from bot.core import edits, votes
from bot.core.card_limits import is_cut
from bot.core.change import Change
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, awaits, open_rounds
from bot.core.request import Request
from bot.core.votes import Verdict
from bot.slack.cards import modals
from bot.slack.cards.blocks import Action, read_handle
from handlers.slack.interaction import Interaction, Response


async def vote(choice: Verdict, interaction: Interaction) -> None:
    cast = partial(votes.cast, user=interaction.user, revision=interaction.revision, choice=choice)
    change = await interaction.run(cast)
    if change.needs_form:
        draw = (
            partial(modals.approve, page=_page(interaction))
            if choice == "approve"
            else modals.reject
        )
        await interaction.show(
            draw(change.request, await seats(interaction, change.request), interaction.state)
        )
    else:
        await interaction.done(change.request)


async def edit(interaction: Interaction) -> None:
    change = await interaction.run(
        partial(edits.begin_edit, user=interaction.user, revision=interaction.revision)
    )
    tables = await seats(interaction, change.request)
    await interaction.show(
        modals.edit(change.request, tables, interaction.state, _page(interaction))
    )


async def answer(interaction: Interaction) -> None:
    await interaction.show(modals.answer(await seated(interaction), interaction.state))


async def forward(interaction: Interaction) -> None:
    request = await seated(interaction)
    await interaction.show(
        modals.forward(
            request, await seats(interaction, request), interaction.user, interaction.state
        )
    )


async def take_over(interaction: Interaction) -> None:
    change = await interaction.run(
        partial(votes.take_over, user=interaction.user, revision=interaction.revision)
    )
    await interaction.done(change.request)


async def judge(choice: Verdict, interaction: Interaction) -> None:
    change = await interaction.run(
        partial(votes.judge_afterwards, user=interaction.user, choice=choice)
    )
    await interaction.done(change.request)


async def details(interaction: Interaction) -> None:
    request = (await interaction.run(partial(votes.read, user=interaction.user))).request
    run = await interaction.office.inboxes.same_run(request, interaction.user)
    await interaction.show(modals.details(request, run, _page(interaction)))


async def open_card(interaction: Interaction) -> None:
    blocks = await interaction.office.card_for(interaction.user, interaction.request_id)
    await interaction.show(modals.modal("Request", blocks, _off_the_digest(interaction)))
    await _adopt_digest(interaction)


async def together(interaction: Interaction) -> None:
    ids = interaction.state.handle.split()
    requests = await interaction.office.service.store.get_many(ids)

    def mine(context: DecisionContext) -> list[tuple[Request, list[RoundState]]]:
        whole = (
            each
            for each in requests
            if awaits(each, context, interaction.user) and not is_cut(each.args)
        )
        return [(request, _seats(request, interaction.user, context)) for request in whole]

    await interaction.show(
        modals.together(
            await interaction.office.knowing(mine), len(ids), _off_the_digest(interaction)
        )
    )
    await _adopt_digest(interaction)


async def seated(interaction: Interaction) -> Request:
    """The request at hand, if this person may act on it. A refusal is recorded like any other."""

    def check(change: Change) -> None:
        votes.seats_for(change.request, change.context, interaction.user, interaction.revision)

    return (await interaction.run(check)).request


async def seats(interaction: Interaction, request: Request) -> list[RoundState]:
    return await interaction.office.knowing(partial(_seats, request, interaction.user))


def _seats(request: Request, user: str, context: DecisionContext) -> list[RoundState]:
    return [at for at in open_rounds(request, context) if at.seat_of(user)]


def _page(interaction: Interaction) -> int:
    return int(interaction.body["actions"][0]["action_id"].partition(":")[2] or 0)


def _off_the_digest(interaction: Interaction) -> modals.ModalState:
    """A digest is shared by many requests, so the outbox redraws it, not a click."""
    return modals.ModalState(from_home=interaction.state.from_home)


async def _adopt_digest(interaction: Interaction) -> None:
    if interaction.state.clicked:
        rows = (block.get("accessory") for block in interaction.body["message"].get("blocks", ()))
        ids = [read_handle(button["value"])[0] for button in rows if button]
        await interaction.office.service.adopt_digest(*interaction.state.clicked[:2], ids)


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
