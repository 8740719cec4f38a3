"""What each modal does when it is submitted."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from functools import partial

from bot.core import asking_agent, edits, forwarding, votes
from bot.core.change import Change, Refusal
from bot.core.votes import Verdict
from bot.forms import Entry, FormError, answer_form, answer_schema, edit_names
from bot.plurals import count
from bot.services.for_reviewers.reviews import Click, Review
from bot.slack.blocks import read_handle
from bot.slack.cards.buttons import Action
from bot.slack.inputs import field_id, read_entries, read_form
from bot.slack.views import modals
from handlers.slack.interaction import Interaction, Response, explain

_NO_REASON = "Give a reason. The agent and the audit log will have it."


async def vote(choice: Verdict, it: Interaction) -> None:
    entries = read_entries(it.body["view"])
    reason, alternative = _text(entries, "reason"), _choice(entries, "alternative")
    cast = it.act(
        votes.cast, it.revision, choice, reason, alternative, in_form=True, for_run=it.state.for_run
    )
    await _respond(it, cast)


async def agree(it: Interaction) -> None:
    await _respond(it, it.act(votes.judge_afterwards, "approve", in_form=True))


async def edit(it: Interaction) -> None:
    entries = read_entries(it.body["view"])
    request = await it.context.queries.request(it.request_id)
    names = edit_names(request.args, request.packet.json_schema)
    typed, reason = read_form(entries, names), _text(entries, "reason")
    await _respond(it, it.act(edits.edit, it.revision, typed, reason), names)


async def ask(it: Interaction) -> None:
    question = _text(read_entries(it.body["view"]), "question")
    await _respond(it, it.act(asking_agent.send_back, it.revision, question))


async def answer(it: Interaction) -> None:
    entries = read_entries(it.body["view"])
    schema = answer_schema((await it.context.queries.request(it.request_id)).packet)
    names = [field.name for field in answer_form(schema)] if schema else []
    typed, text = read_form(entries, names), _text(entries, "answer")
    await _respond(it, it.act(votes.answer, it.revision, text, typed), names)


async def forward(it: Interaction) -> None:
    entries = read_entries(it.body["view"])
    how = it.state.ways[_choice(entries, "how") or 0]
    to, note = _text(entries, "to"), _text(entries, "note")
    await _respond(it, it.act(forwarding.forward, it.revision, how, to, note))


async def together(it: Interaction) -> None:
    """Each request gets its own vote, checks and audit event."""
    entries = read_entries(it.body["view"])
    reasons = {verdict: _text(entries, verdict) for verdict in modals.VERDICTS}
    choices = {name: _choice(entries, name) for name in entries if name not in reasons}
    rest = choices.pop("rest")
    chosen = {
        handle: modals.VERDICTS[at]
        for handle, own in choices.items()
        if (at := rest if own is None else own) is not None
    }
    if not chosen:
        await _errors(it, {"rest": "Choose Approve or Reject for at least one."})
        return
    if "reason" in entries:  # 0.1.0 opened this form, with one box for both verdicts
        reasons["reject" if "reject" in chosen.values() else "approve"] = _text(entries, "reason")
    elif missing := [v for v in it.state.reason_for if v in chosen.values() and not reasons[v]]:
        await _errors(it, dict.fromkeys(missing, _NO_REASON))
        return

    async def cast(handle: str, choice: Verdict) -> str | None:
        request_id, revision, _ = read_handle(handle)

        def command(change: Change) -> None:
            votes.cast(change, it.user, revision, choice, reasons[choice], in_form=True)

        try:
            review = await it.context.reviews.act(Click(it.user, request_id), command)
        except Exception as error:
            return f"{request_id}: {explain(error)}"
        return f"{request_id}: {_NO_REASON}" if review.needs_form else None

    faults = [fault for fault in await asyncio.gather(*map(cast, chosen, chosen.values())) if fault]
    if faults:
        await it.tell(f"{count(len(chosen) - len(faults), 'vote')} counted. {' '.join(faults)}")
    else:
        await it.done()


async def _respond(it: Interaction, acting: Awaitable[Review], names: Sequence[str] = ()) -> None:
    """Wait for a command. An error in an input is shown beside it, and the modal stays open."""
    inputs = list(it.body["view"]["state"]["values"])
    try:
        review = await acting
    except FormError as error:
        ids = {name: field_id(at) for at, name in enumerate(names)}
        await _errors(it, {ids.get(name, name): text for name, text in error.errors.items()})
    except Refusal as refusal:
        if refusal.field is None:
            raise
        await _errors(it, {refusal.field if refusal.field in inputs else inputs[0]: str(refusal)})
    else:
        await (_errors(it, {"reason": _NO_REASON}) if review.needs_form else it.done())


async def _errors(it: Interaction, errors: dict[str, str]) -> None:
    await it.ack(response_action="errors", errors=errors)


def _text(entries: Mapping[str, Entry], name: str) -> str | None:
    entry = entries.get(name)
    return (entry.strip() or None) if isinstance(entry, str) else None


def _choice(entries: Mapping[str, Entry], name: str) -> int | None:
    entry = entries.get(name)
    return entry[0] if isinstance(entry, list) else None


SUBMISSIONS: dict[Action, Response] = {
    Action.APPROVE: partial(vote, "approve"),
    Action.REJECT: partial(vote, "reject"),
    Action.YES: agree,
    Action.EDIT: edit,
    Action.ASK: ask,
    Action.ANSWER: answer,
    Action.FORWARD: forward,
    Action.TOGETHER: together,
}
