"""The listeners of the Policy page and its forms."""

from bot.slack.cards.policy.state import PolicyAction
from handlers.slack.interaction import Response
from handlers.slack.policy import clicks, submissions

CLICKS: dict[str, Response] = {
    PolicyAction.PAGE: clicks.turn,
    PolicyAction.OPEN: clicks.open_form,
    PolicyAction.FIND: clicks.find,
    PolicyAction.WITHDRAW: clicks.withdraw,
}
SUBMISSIONS: dict[str, Response] = {
    PolicyAction.FIND: submissions.find,
    PolicyAction.PROPOSE: submissions.propose,
}
