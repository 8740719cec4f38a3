"""The results of `/signoff find`, and the timeline that each opens."""

from collections.abc import Sequence

from bot.core.context import DecisionContext
from bot.core.request import Request
from bot.display.values import show_text
from bot.plurals import count
from bot.slack.blocks import (
    Block,
    actions,
    button,
    fitting,
    footnote,
    handle,
    markup,
    moment,
    plain,
    rich,
    section,
)
from bot.slack.cards.batch_message import row
from bot.slack.cards.body import footer
from bot.slack.cards.buttons import Action
from bot.slack.views import timeline

_MAX_ROWS = 23  # what a message has room for
_SEEN = "Only requests whose card you can read are searched."


def results(text: str, found: Sequence[Request], back_to: float | None) -> list[Block]:
    """`back_to` is how far back the search looked, unless that is all the way."""
    title = f"*{count(len(found), 'request')}*, newest first" if found else "*No request matches*"
    if back_to is not None:
        title += f"\nSearched back to {moment(back_to)}. Older requests may match too."
    blocks = [section(markup(title))]
    for request in found[:_MAX_ROWS]:
        facts = footer(request)["elements"]
        blocks += [
            row(request) | {"accessory": button("Timeline", Action.TIMELINE, handle(request))},
            footnote(markup(moment(request.created_at)), *facts),
        ]
    if back_to is not None:
        blocks.append(actions([button("Search older", Action.FIND, f"{back_to!r} {text}")]))
    return [*blocks, footnote(plain(_SEEN))]


def masked_timeline(request: Request, context: DecisionContext) -> list[Block]:
    """A timeline for anyone who can read the card, so with a card's masks."""
    masked = (
        entry._replace(note=entry.note and show_text(entry.note))
        for entry in timeline.entries(request, context)
    )
    above = [row(request), footer(request)]
    more = [footnote(plain("There is more. Open, then Details, shows it all."))]
    lines = [[rich(each)] for each in timeline.draw(masked)]
    shown = [block for (block,) in fitting(lines, [*above, *more])]
    return [*above, *shown, *(more if len(shown) < len(lines) else ())]
