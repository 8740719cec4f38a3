"""How each kind of request is worded, and the form that answers it."""

from typing import NamedTuple

from agent_client.models import FORM_KINDS, Kind, Packet
from bot.forms import answer_form
from bot.slack.blocks import Block
from bot.slack.inputs import form, text_input


class Wording(NamedTuple):
    """All but the opening is for the kinds that end in an answer."""

    opening: str  # the card's first line, where the agent asks no question of its own
    needs: str = "an answer"
    button: str = "Answer"  # also the title of its form
    label: str = "Answer"
    submit: str = "Send"
    ended: str = "Answered"


KINDS: dict[Kind, Wording] = {
    "approval": Wording("Approve {}?"),
    "feedback": Wording("Feedback wanted on {}"),
    "information": Wording("Information wanted for {}"),
    "inform": Wording("For your information: {}"),
    "handoff": Wording("Take over {}?", "a taker", "Close", "Note", "Done", "Closed"),
}


def answer_inputs(packet: Packet) -> list[Block]:
    if packet.kind in FORM_KINDS:
        fields = answer_form(packet.json_schema)
        return form(fields, [field.name for field in fields])
    return [text_input("answer", KINDS[packet.kind].label)]
