"""What the Policy page's buttons, menus and forms do."""

import asyncio

from bot.core.change import Refusal
from bot.errors import SlackFault
from bot.forms import FormError
from bot.services.policy.changes import Proposal
from bot.slack.blocks import short
from bot.slack.views import modals
from bot.slack.views.modal_state import HomeLayout, PolicyPlace
from bot.slack.views.policy import dialogs
from bot.slack.views.policy.fields import Answers
from bot.slack.views.policy.state import FormState, PolicyAction, Target
from handlers.slack.interaction import Interaction, Response

_QUICK_SECONDS = 1.5  # of the 3 in which a click can open a modal
_CHECK_SECONDS = 2.5  # of the 3 that Slack gives a submission
_SLOW = "Checking this took too long, and nothing was sent. Submit it again."


async def turn(it: Interaction) -> None:
    await it.ack()
    place = PolicyPlace.model_validate_json(it.state.handle)
    await it.context.views.publish_home(it.user, HomeLayout(policy=place))


async def open_find(it: Interaction) -> None:
    place = it.state.home and it.state.home.policy
    await it.show(dialogs.find(place.find if place else "", it.state))


async def withdraw(it: Interaction) -> None:
    await it.context.policy.withdraw(it.user, it.request_id)
    await it.done()


async def open_form(it: Interaction) -> None:
    await it.ack()
    action = it.body["actions"][0]
    target = Target.model_validate_json(action.get("selected_option", action)["value"])
    form = asyncio.ensure_future(it.context.forms.open(it.user, target, it.state.home))
    await asyncio.wait([form], timeout=_QUICK_SECONDS)
    if form.done():
        await it.show(form.result())
        return
    slack, waiting = it.context.slack, modals.notice("One moment…")
    opened = await slack.call("views.open", trigger_id=it.body["trigger_id"], view=waiting)
    await slack.call("views.update", view_id=opened["view"]["id"], view=await form)


async def find(it: Interaction) -> None:
    await it.ack()
    place = (it.state.home and it.state.home.policy) or PolicyPlace()
    words = " ".join(Answers(it.body["view"]).text("words").split())[:100]
    await it.context.views.publish_home(
        it.user, HomeLayout(policy=PolicyPlace(tab=place.tab, find=words))
    )


async def propose(it: Interaction) -> None:
    """Whatever stands in the way is shown beside an input, so nothing that was typed is lost."""
    answers = Answers(it.body["view"])
    state = FormState.model_validate_json(it.body["view"]["private_metadata"])
    try:
        async with asyncio.timeout(_CHECK_SECONDS):
            proposal = await it.context.forms.check(it.user, state, answers)
    except FormError as error:
        errors = error.errors
    except Refusal as refusal:
        errors = {"why": str(refusal)}
    except (SlackFault, TimeoutError):
        errors = {"why": _SLOW}
    else:
        await _send(it, proposal, answers.text("why"))
        return
    beside = {name if name in answers.names else "why": short(errors[name], 600) for name in errors}
    await it.ack(response_action="errors", errors=beside)


async def _send(it: Interaction, proposal: Proposal, why: str) -> None:
    """The replay may take longer than Slack waits for an answer to a form."""
    await it.show(dialogs.checking())
    try:
        request = await it.context.policy.propose(it.user, proposal, why)
    except SlackFault:
        await it.tell("Slack cannot say who approves changes just now. Nothing was sent.")
        return
    await it.done()
    await it.show(dialogs.sent(request))


CLICKS: dict[str, Response] = {
    PolicyAction.PAGE: turn,
    PolicyAction.OPEN: open_form,
    PolicyAction.FIND: open_find,
    PolicyAction.WITHDRAW: withdraw,
}
SUBMISSIONS: dict[str, Response] = {PolicyAction.FIND: find, PolicyAction.PROPOSE: propose}
