"""What a voter had before them, which may be less than an auditor sees."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from bot.audit.export import Record
from bot.core.card_limits import background, is_cut
from bot.core.request import Request, Vote
from bot.redaction import redact_value
from bot.slack.cards.body import body, question_of


def sight(request: Request, vote: Vote, events: Iterable[Record]) -> Record:
    """`masked` and `cut` tell of the card, and are None once the request is erased."""
    opened = {
        event["data"].get("revision")
        for event in events
        if (event["type"], event["actor"]) == ("viewed", vote.user) and event["at"] <= vote.at
    }
    edit = request.edits[vote.revision - 2] if vote.revision > 1 else None
    is_editor = edit and edit.user == vote.user and vote not in request.hindsight
    view = "edit form" if is_editor else "whole request" if vote.revision in opened else "card"
    if request.erased:
        return {"view": view, "masked": None, "cut": None}
    then = replace(request, edits=request.edits[: vote.revision - 1])
    show = request.routes[next(iter(vote.seats), request.route or "")].show
    cut = is_cut(then.args) or body(then, show) != body(then, show, whole=True)
    return {"view": view, "masked": _masked(then, show), "cut": cut}


def _masked(request: Request, show: Collection[str]) -> list[str]:
    """The arguments and other parts in which a card masks personal data."""

    def parts(personal: bool) -> list[tuple[str, object]]:
        said = background(request.packet, personal, show)
        return [
            *redact_value(request.args, personal, show).items(),
            ("question", question_of(request, personal and "question" not in show)),
            *((label.lower(), text) for label, text in said),
        ]

    return [card[0] for card, whole in zip(parts(True), parts(False), strict=True) if card != whole]
