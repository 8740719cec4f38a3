"""The modals that the Policy page opens."""

from collections.abc import Sequence

from bot.core.request import Request
from bot.policy.changes.document import Document
from bot.redaction import visible
from bot.slack.blocks import Block, clip, footnote, line, plain, rich, section, short
from bot.slack.cards.policy_change import change_body, labelled
from bot.slack.views.modal_state import ModalState
from bot.slack.views.modals import modal
from bot.slack.views.policy.fields import menu, text
from bot.slack.views.policy.state import FormState, PolicyAction


def proposal(title: str, blocks: list[Block], state: FormState, current: Document) -> Block:
    note = f"Nothing changes until route {current.policy.policy_route} has approved it."
    last = [text("why", "Why this change", ""), footnote(plain(note))]
    return modal(title, [*blocks, *last], state, PolicyAction.PROPOSE, "Propose")


def said(paragraphs: Sequence[str]) -> list[Block]:
    return [rich(line(*labelled(clip(visible("\n\n".join(paragraphs)), 8000, 100)[0])))]


def place_input(at: int, places: int) -> Block:
    hint = f"From 1 to {places:,}. The first rule that fits a request decides."
    return text("place", "Place in the list", at + 1, hint, required=True)


def default_route_input(current: Document) -> list[Block]:
    routes, hint = {name: name for name in current.policy.routes}, "If empty, it is denied."
    return [
        menu("default_route", "Anything else goes to", routes, current.policy.default_route, hint)
    ]


def find(words: str, state: ModalState) -> Block:
    hint = "Part of a name, an action or a route. Leave it empty to see all."
    return modal("Find", [text("words", "Words", words, hint)], state, PolicyAction.FIND, "Find")


def checking() -> Block:
    return modal("Policy", [section(plain("Trying it on the last 30 days…"))], ModalState())


def sent(request: Request) -> Block:
    assert request.policy_change
    lead = f"Sent to route {request.route} for approval. You will hear how it ends."
    if not request.pending:
        lead = f"Nobody could be asked to approve it. {request.reason}"
    blocks = change_body(request, request.policy_change, brief=False, whole=False)
    return modal("Policy", [section(plain(short(lead, 2000))), *blocks], ModalState())
