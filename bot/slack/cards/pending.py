"""The bot's part of a pending card: why it is here, who is needed, and what silence will do."""

from bot.core import approval_by_silence
from bot.core.context import DecisionContext
from bot.core.eligibility import RoundState, open_rounds, round_ahead
from bot.core.request import Request, Round, Stage
from bot.plurals import count
from bot.slack.blocks import (
    MAX_MENTIONS,
    Block,
    escape,
    markup,
    moment,
    name,
    section,
    short,
    some_of,
)


def progress(
    request: Request,
    context: DecisionContext,
    route: str | None,
    link: str | None,
    in_message: bool,
) -> Block:
    lines = []
    if request.taken_by:
        lines.append(f"🙋 *Taken over* by <@{request.taken_by}>")
    else:
        states = open_rounds(request, context)
        here = next((state for state in states if state.route.name == route), states[-1])
        if here.round.cause:
            lines.append(_why_here(request, states[states.index(here) - 1], here, link))
        if closed := here.round.instead_of:
            lines.append(
                f"🌙 *After hours* for {name(closed)}, so {name(here.route.name)} is asked."
            )
        if here is not states[-1]:
            onward = name(states[-1].route.name)
            lines.append(f"🚨 *Escalated to {onward}.* You can still decide here.")
        lines += [*_stages(here), _needed(here)]
    if request.deadline:
        lines.append(deadline_line(request, context, request.deadline, in_message))
        hours = request.routes[request.rounds[-1].route].hours
        if hours and request.deadline != request.expires_at:
            lines[-1] += f" Only working hours count: {escape(short(str(hours), 200))}."
    return section(markup("\n".join(lines)))


def called(state: RoundState) -> str:
    """Those who have yet to vote, mentioned so that Slack notifies them."""
    if state.anyone:
        return f"anyone in <#{state.roster.channel}>" if state.roster.channel else "anyone"
    waiting = state.waiting
    if len(waiting) > MAX_MENTIONS and state.roster.groups:
        groups = [f"<!subteam^{group}>" for group in state.roster.groups[:MAX_MENTIONS]]
        named = [each for each in waiting if each in state.roster.named]
        return ", ".join([*groups, some_of(named)] if named else groups)
    return some_of(waiting)


def _needed(state: RoundState) -> str:
    if state.request.packet.kind != "approval":
        return f"*Waiting for* {called(state)}"
    left = state.approvals_left
    approvals = count(left, "more approval" if state.approvals else "approval")
    owners = f", its owner{'' if len(state.waiting) == 1 else 's'}"
    is_owners = state.owners and not state.stand_ins
    return f"*Needs {approvals}* from {called(state)}{owners if is_owners else ''}"


def _why_here(request: Request, source: RoundState, here: RoundState, link: str | None) -> str:
    if here.round.cause == "timeout":
        why = f"no answer in time from {called(source)}"
    elif here.round.cause == "forward":
        by = next(each.user for each in reversed(request.forwards) if each.to == here.route.name)
        why = f"<@{by}> forwarded it"
    else:
        why = "its reviewers could not be asked, or are too few"
    original = f" <{link}|Original card>" if link else ""
    return f"🚨 *Escalated* from {name(source.route.name)}: {why}.{original}"


def _stages(here: RoundState) -> list[str]:
    request = here.request

    def is_covered(index: int, stage: Stage) -> bool:
        is_ahead = stage.added and index > request.stage
        return is_ahead and here.covers(round_ahead(request, here.context, index))

    stages = [stage for index, stage in enumerate(request.stages) if not is_covered(index, stage)]
    names = [f"{name(stage.route)}{' ✓' if stage.passed_by else ''}" for stage in stages]
    text = f"Stage {request.stage + 1} of {len(names)}: {' → '.join(names[:6])}"
    return [text] if len(names) > 1 else []


def deadline_line(
    request: Request, context: DecisionContext, deadline: float, in_message: bool = False
) -> str:
    round = request.rounds[-1]
    route, when = request.routes[round.route], moment(deadline)
    if deadline != request.expires_at:
        onward = request.routes.get(route.escalate_to or "")
        if route.on_timeout == "escalate" and onward and onward.enabled:
            asked = request.put_on_duty(Round(onward.name, "timeout"), deadline).route
            return f"Escalates to {name(asked)} {when}."
        if approval_by_silence.applies(request, round):
            if why := approval_by_silence.obstacle_in(open_rounds(request, context)[-1]):
                return f"Expires {when} if nobody decides. Silence cannot approve it: {why}."
            if round.closing:
                return "⏱ Its time is up. Signoff is checking that no objection was lost."
            if in_message or round.shown_at:
                is_last = request.stage == len(request.stages) - 1 and not route.next
                fate = "Will be approved" if is_last else "Will pass this stage"
                return f"⏱ *{fate}* {when} unless someone rejects it."
    return f"Expires {when}{'' if request.taken_by else ' if nobody decides'}."
