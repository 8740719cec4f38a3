"""The Policy page's forms: the one that a click opens, and the change that its answers make."""

import asyncio
import json
from collections.abc import Awaitable, Callable

from bot.core.change import Refusal
from bot.errors import SlackFault
from bot.forms import FormError
from bot.policy.changes.document import Document, document_of
from bot.policy.changes.wording import describe
from bot.policy.loading import Fault, PolicyError
from bot.policy.loading.faults import Place
from bot.services.policy.changes import PolicyChanges, Proposal
from bot.services.policy.drafts import NO_ANSWERS, answered, confirmed, part_at, workspace_of
from bot.services.policy.page import PolicyPages
from bot.services.policy.slack_names import NameService
from bot.slack.blocks import Block
from bot.slack.views import modals
from bot.slack.views.modal_state import HomeLayout
from bot.slack.views.policy import dialogs, route_form, rule_form
from bot.slack.views.policy.fields import Answers
from bot.slack.views.policy.route_form import PEOPLE_INPUTS
from bot.slack.views.policy.state import FormState, Target

# What Slack finds wrong with the people and channels of a change, by the form's input.
NameCheck = Callable[[Proposal], Awaitable[dict[str, str]]]

_LONGEST_SUGGESTION = 2000  # it travels in the modal's metadata
_GONE = "The policy has changed since this page was drawn. Look at it again."


class PolicyForms:
    def __init__(
        self, changes: PolicyChanges, pages: PolicyPages, names: NameService, check_names: NameCheck
    ) -> None:
        self._changes, self._pages = changes, pages
        self._names, self._check_names = names, check_names

    async def open(self, user: str, clicked: Target, home: HomeLayout | None) -> Block:
        """The form, or a notice that says why there is none."""
        try:
            return await self._form(user, clicked, home)
        except Refusal as refusal:
            return modals.notice(str(refusal))
        except SlackFault:
            return modals.notice("Slack cannot say who is who just now. Try again in a moment.")
        except PolicyError as error:
            if clicked.verb == "delete":
                users = dict.fromkeys(fault.part for fault in error.faults)
                return modals.notice(f"It is still in use. First change: {', '.join(users)}.")
            return modals.notice(f"That would leave the policy faulty. {error.faults[0].spoken}")

    async def check(self, user: str, state: FormState, answers: Answers) -> Proposal:
        """Raises FormError, with each fault beside its input."""
        base = await self._changes.version(state.target.version, await self._changes.current(user))
        place: Place = ()
        if state.target.verb in NO_ANSWERS:
            draft = await confirmed(self._changes, state, base)
        else:
            draft, place = await answered(self._names, state, base, answers)
        try:
            document = await asyncio.to_thread(document_of, draft)
        except PolicyError as error:
            faults = (_beside(fault, place, answers) for fault in reversed(error.faults))
            raise FormError(dict(faults)) from None
        proposal = await self._changes.check(user, base, document)
        if errors := await self._check_names(proposal):
            raise FormError(errors)
        return proposal

    async def _form(self, user: str, clicked: Target, home: HomeLayout | None) -> Block:
        current = await self._changes.current(user)
        state = FormState(home=home, target=await self._in_force(clicked, current))
        if clicked.verb == "go back":
            state.earlier = clicked.version
        if clicked.verb == "suggestion":
            title, blocks = "Suggested rule", await self._suggested(state, current)
        elif clicked.verb in NO_ANSWERS:
            draft = await confirmed(self._changes, state, current)
            document = await asyncio.to_thread(document_of, draft)
            proposal = await self._changes.check(user, current, document)
            title, blocks = "Change the policy", dialogs.said(proposal.change.words)
        else:
            title, blocks = await self._inputs(state.target, current)
        return dialogs.proposal(title, blocks, state, current)

    async def _inputs(self, target: Target, current: Document) -> tuple[str, list[Block]]:
        """The title and the inputs for editing or moving a part."""
        part, kind, policy = part_at(target, current), target.kind, current.policy
        if part and target.verb == "move":
            said = dialogs.said([f"{part.name}: {describe(kind, part, current)}"])
            return "Move rule", [*said, dialogs.place_input(target.at or 0, len(policy.rules))]
        if kind == "setting":
            return "Anything else", dialogs.default_route_input(current)
        name, written = (part.name, part.written) if part else ("", {})
        if kind == "rule":
            blocks = rule_form.inputs(written, policy)
            if not part:
                blocks.append(dialogs.place_input(len(policy.rules), len(policy.rules) + 1))
        else:
            workspace = await workspace_of(self._names, target, part, [])
            blocks = dialogs.said([f"{kind.capitalize()} “{name}”"]) if name else []
            if kind == "route":
                blocks += route_form.route_inputs(name, written, policy, workspace)
            else:
                blocks += route_form.role_inputs(name, written, workspace)
        return f"{'Edit' if part else 'New'} {kind}", blocks

    async def _in_force(self, clicked: Target, current: Document) -> Target:
        """The same part in the policy in force, which may be newer than the page."""
        target = clicked.model_copy(update={"version": current.version})
        if clicked.version == current.version or clicked.at is None:
            return target
        keys = list(current.parts[clicked.kind])
        drawn = await self._changes.version(clicked.version, current)
        part = None if clicked.verb == "suggestion" else part_at(clicked, drawn)
        if part is None or part.key not in keys:
            raise Refusal("stale", _GONE)
        return target.model_copy(update={"at": keys.index(part.key)})

    async def _suggested(self, state: FormState, current: Document) -> list[Block]:
        offers = (await self._pages.suggestions(current))[state.target.at :]
        if not offers or len(json.dumps(offers[0][0].rule)) > _LONGEST_SUGGESTION:
            raise Refusal("stale", _GONE)
        suggestion, words = offers[0]
        state.target.at, state.suggested = suggestion.at, suggestion.rule
        return [*dialogs.said([words]), *rule_form.inputs(suggestion.rule, current.policy)]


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
