"""What the Policy page's buttons and menus do."""

import asyncio
import json

from bot.core.change import Refusal
from bot.errors import SlackFault
from bot.policy.changes.document import Document, document_of
from bot.policy.changes.wording import describe
from bot.policy.loading import PolicyError
from bot.slack.cards import modals
from bot.slack.cards.blocks import Block
from bot.slack.cards.modal_state import HomeLayout, PolicyPlace
from bot.slack.cards.policy import dialogs, route_form, rule_form
from bot.slack.cards.policy.state import FormState, Target
from handlers.slack.interaction import Interaction
from handlers.slack.policy.drafts import confirmed, part_at, workspace_of

_QUICK_SECONDS = 1.5  # of the 3 in which a click can open a modal
_LONGEST_SUGGESTION = 2000  # it travels in the modal's metadata
_GONE = "The policy has changed since this page was drawn. Look at it again."


async def turn(it: Interaction) -> None:
    await it.ack()
    place = PolicyPlace.model_validate_json(it.state.handle)
    await it.context.views.publish_home(it.user, HomeLayout(policy=place))


async def find(it: Interaction) -> None:
    place = it.state.home and it.state.home.policy
    await it.show(dialogs.find(place.find if place else "", it.state))


async def withdraw(it: Interaction) -> None:
    await it.context.policy.withdraw(it.user, it.request_id)
    await it.done()


async def open_form(it: Interaction) -> None:
    await it.ack()
    action = it.body["actions"][0]
    target = Target.model_validate_json(action.get("selected_option", action)["value"])
    form = asyncio.ensure_future(_form_or_notice(it, target))
    await asyncio.wait([form], timeout=_QUICK_SECONDS)
    if form.done():
        await it.show(form.result())
        return
    slack, waiting = it.context.slack, modals.notice("One moment…")
    opened = await slack.call("views.open", trigger_id=it.body["trigger_id"], view=waiting)
    await slack.call("views.update", view_id=opened["view"]["id"], view=await form)


async def _form_or_notice(it: Interaction, target: Target) -> Block:
    try:
        return await _form(it, target)
    except Refusal as refusal:
        return modals.notice(str(refusal))
    except SlackFault:
        return modals.notice("Slack cannot say who is who just now. Try again in a moment.")
    except PolicyError as error:
        users = dict.fromkeys(fault.part for fault in error.faults)
        if target.verb == "delete":
            return modals.notice(f"It is still in use. First change: {', '.join(users)}.")
        return modals.notice(f"That would leave the policy faulty. {error.faults[0].spoken}")


async def _form(it: Interaction, clicked: Target) -> Block:
    policy = it.context.policy
    current = await policy.current(it.user)
    state = FormState(home=it.state.home, target=await _in(current, clicked, it))
    target = state.target
    if target.verb == "suggestion":
        return await _suggested(it, state, current)
    if target.verb == "go back":
        state.earlier = clicked.version
    part, kind = part_at(target, current), target.kind
    title = f"{'Edit' if part else 'New'} {kind}"
    if target.verb in ("switch", "delete", "go back"):
        draft = await asyncio.to_thread(document_of, await confirmed(it.context, state, current))
        title = "Change the policy"
        blocks = dialogs.said((await policy.check(it.user, current, draft)).change.words)
    elif part and target.verb == "move":
        title, blocks = "Move rule", dialogs.said([f"{part.name}: {describe(kind, part, current)}"])
        blocks.append(dialogs.place_input(target.at or 0, len(current.policy.rules)))
    elif kind == "setting":
        title, blocks = "Anything else", dialogs.default_route_input(current)
    elif kind == "rule":
        blocks, rules = (
            rule_form.inputs(part.written if part else {}, current.policy),
            current.policy.rules,
        )
        blocks += [] if part else [dialogs.place_input(len(rules), len(rules) + 1)]
    else:
        name, written = (part.name, part.written) if part else ("", {})
        workspace = await workspace_of(it.context, target, part, [])
        blocks = dialogs.said([f"{kind.capitalize()} “{name}”"]) if name else []
        if kind == "route":
            blocks += route_form.route_inputs(name, written, current.policy, workspace)
        else:
            blocks += route_form.role_inputs(name, written, workspace)
    return dialogs.proposal(title, blocks, state, current)


async def _in(current: Document, clicked: Target, it: Interaction) -> Target:
    """The same part in the policy in force, which may be newer than the page."""
    target = clicked.model_copy(update={"version": current.version})
    if clicked.version == current.version or clicked.at is None:
        return target
    keys = list(current.parts[clicked.kind])
    drawn = await it.context.policy.version(clicked.version, current)
    part = None if clicked.verb == "suggestion" else part_at(clicked, drawn)
    if part is None or part.key not in keys:
        raise Refusal("stale", _GONE)
    return target.model_copy(update={"at": keys.index(part.key)})


async def _suggested(it: Interaction, state: FormState, current: Document) -> Block:
    offers = (await it.context.pages.suggestions(current))[state.target.at :]
    if not offers or len(json.dumps(offers[0][0].rule)) > _LONGEST_SUGGESTION:
        raise Refusal("stale", _GONE)
    suggestion, words = offers[0]
    state.target.at, state.suggested = suggestion.at, suggestion.rule
    blocks = [*dialogs.said([words]), *rule_form.inputs(suggestion.rule, current.policy)]
    return dialogs.proposal("Suggested rule", blocks, state, current)
