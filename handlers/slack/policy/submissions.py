"""What the policy's forms do when they are submitted."""

import asyncio

from bot.core.change import Refusal
from bot.errors import SlackFault
from bot.forms import FormError
from bot.ops.doctor.slack_names import Names
from bot.policy.changes.document import document_of, names_in
from bot.policy.loading import Fault, PolicyError
from bot.policy.loading.faults import Place
from bot.policy.names import normalise_person
from bot.services.policy.changes import Proposal
from bot.slack.cards.blocks import short
from bot.slack.cards.modal_state import HomeLayout, PolicyPlace
from bot.slack.cards.policy import dialogs, rule_form
from bot.slack.cards.policy.fields import Answers
from bot.slack.cards.policy.route_form import PEOPLE_INPUTS
from bot.slack.cards.policy.state import FormState
from handlers.slack.interaction import Interaction
from handlers.slack.policy.drafts import answered

_CHECK_SECONDS = 2.5  # of the 3 that Slack gives a submission
_SLOW = "Checking this took too long, and nothing was sent. Submit it again."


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
    try:
        async with asyncio.timeout(_CHECK_SECONDS):
            proposal = await _checked(it, answers)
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


async def _checked(it: Interaction, answers: Answers) -> Proposal:
    policy = it.context.policy
    state = FormState.model_validate_json(it.body["view"]["private_metadata"])
    base = await policy.version(state.target.version, await policy.current(it.user))
    draft, place = await answered(it.context, state, base, answers)
    try:
        document = await asyncio.to_thread(document_of, draft)
    except PolicyError as error:
        faults = (_beside(fault, place, answers) for fault in reversed(error.faults))
        raise FormError(dict(faults)) from None
    proposal = await policy.check(it.user, base, document)
    if errors := await _slack_faults(it, proposal, answers):
        raise FormError(errors)
    return proposal


def _beside(fault: Fault, place: Place, answers: Answers) -> tuple[str, str]:
    """A fault of `policy check`, and its input."""
    if not place or fault.place[:2] != place:
        name = "name" if fault.place[-1:] == ("name",) else "why"
        return _reviewers_input(answers) if place[:1] == ("roles",) else name, fault.spoken
    inner, cause = fault.place[2:], fault.cause
    if place[0] == "rules":
        name = rule_form.input_at(inner, answers)
    else:
        name = str(inner[0]) if inner else "name" if place[0] == "routes" else "reviewers"
        name = _reviewers_input(answers) if name == "reviewers" or place[0] == "roles" else name
    said = f"{cause[:1].upper()}{cause[1:]}."
    return (name, said) if name in answers.names else ("why", fault.spoken)


def _reviewers_input(answers: Answers) -> str:
    return (
        "anyone"
        if answers.text("anyone")
        else next(filter(answers.altered, PEOPLE_INPUTS), "people")
    )


async def _slack_faults(it: Interaction, proposal: Proposal, answers: Answers) -> dict[str, str]:
    """What `doctor` would find in the routes and roles that change. Old names are let be."""
    old, new = proposal.current.policy, proposal.result.policy
    doctor = Names(it.context.slack, new, it.context.names.directory)
    errors: dict[str, str] = {}
    for edit in proposal.change.edits:
        if edit.kind == "role" and edit.after:
            members = map(normalise_person, names_in(edit.after.written))
            known = old.roles.get(edit.part.name, ())
            errors |= await doctor.faults_of([name for name in members if name not in known])
    for name, route in new.routes.items():
        if route.enabled and route != (before := old.routes.get(name)):
            errors |= await doctor.faults_of_route(route, before)
    return errors
