"""What a card holds back from a voter. It is stored with the vote, since cards change."""

from collections.abc import Collection

from bot.core.card_limits import background, code_evidence, is_cut
from bot.core.request import CardView, Request, Vote
from bot.redaction import redact_value
from bot.slack.cards.body import body, question_of


def card_view(request: Request, vote: Vote, unmasked: bool) -> CardView:
    """`unmasked` says that the card showed the personal data in the arguments."""
    show = request.routes[next(iter(vote.seats), request.route or "")].show
    cut = is_cut(request.args) or body(request, show) != body(request, show, whole=True)
    return CardView(_masked(request, show, unmasked), cut)


def _masked(request: Request, show: Collection[str], unmasked: bool) -> list[str]:
    """The arguments and other parts in which a card masks personal data."""

    def parts(personal: bool) -> list[tuple[str, object]]:
        said = background(request.packet, personal, show)
        return [
            *redact_value(request.args, personal and not unmasked, show).items(),
            ("question", question_of(request, personal and "question" not in show)),
            *((label.lower(), text) for label, text in said),
            ("evidence", code_evidence(request.packet, personal, show)),
        ]

    both = zip(parts(True), parts(False), strict=True)
    return list(dict.fromkeys(card[0] for card, whole in both if card != whole))
