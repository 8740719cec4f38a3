"""A person takes a handoff over, or hands it back. They close it with `votes.answer`."""

from bot.core import events
from bot.core.change import Change, Refusal
from bot.core.flow import advance, release
from bot.core.votes import require_seat


def take_over(change: Change, user: str, revision: int) -> None:
    request = change.request
    require_seat(request, change.context, user, revision)
    if request.packet.kind != "handoff":
        raise Refusal("wrong_kind", "Only a handoff can be taken over.")
    if request.taken_by == user:
        raise Refusal("repeat", "You have already taken this over. Close it when you are done.")
    request.taken_by = user
    change.record(events.Taken(), user)


def hand_back(change: Change, user: str) -> None:
    if not change.request.pending or change.request.taken_by != user:
        raise Refusal("not_taker", "Only the person who has taken this over can hand it back.")
    release(change, user)
    advance(change)
