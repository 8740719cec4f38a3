"""Pausing and resuming an agent, by command or by button."""

from bot.core.change import Refusal
from bot.slack.cards.admin import PAUSE_MEANS
from handlers.slack.interaction import Interaction, SlackContext


async def require_admin(context: SlackContext, user: str) -> None:
    if not await context.queries.is_admin(user):
        raise Refusal("not_admin", "Only the policy's admins can do that.")


async def set_paused(paused: bool, context: SlackContext, user: str, agent: str) -> str:
    """What that has done, in words."""
    await require_admin(context, user)
    await context.admin.set_paused(user, agent, paused)
    return PAUSE_MEANS if paused else "It can ask again. What was withdrawn stays withdrawn."


async def click_pause(paused: bool, it: Interaction) -> None:
    agent = it.state.handle
    await it.ack()  # withdrawing may take a second
    effect = await set_paused(paused, it.context, it.user, agent)
    await (it.done() if it.state.home else it.tell(f"Paused {agent}. {effect}"))
