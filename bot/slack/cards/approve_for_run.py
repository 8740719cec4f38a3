"""What a card says about approving for a whole run."""

from bot.core.request import Request, RunApproval
from bot.policy.sentences import describe_repeats
from bot.slack.blocks import Block, footnote, markup, moment, plain, section, short

_ENDINGS = {
    "time": "Its time is up.",
    "used up": "No more are allowed.",
    "withdrawn": "It was withdrawn.",
    "paused": "It ended when the agent was paused.",
    "rule changed": "It ended when its rule changed.",
}


def offer(approval: RunApproval) -> Block:
    """What the button covers."""
    return footnote(plain(short(describe_repeats(approval.terms), 1000)))


def tally(request: Request) -> list[Block]:
    """How many repeats an approval has covered, and until when it covers more."""
    approval = request.run_approval
    if approval is None or approval.until is None:
        return []
    if approval.ended is None:
        state = f"More are allowed until {moment(approval.until)}."
    else:
        state = _ENDINGS.get(approval.ended, f"<@{approval.stopped_by}> stopped it.")
    return [section(markup(f"🔁 *Approved for this run:* {_used(approval)}. {state}"))]


def row_note(request: Request) -> str:
    """A row has no Stop button, so it says that there is one behind Open."""
    approval = request.standing_approval
    return f"\n🔁 {_used(approval)}. Open it to stop them." if approval else ""


def _used(approval: RunApproval) -> str:
    return f"{approval.used:,} of {approval.terms.max:,} repeats used"
