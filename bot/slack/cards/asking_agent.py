"""What a card says of the requests before and after it: questions, replies and rejections."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from bot.core.request import Earlier, Rejection, Request
from bot.display.parts import changes
from bot.display.values import show_text
from bot.slack.blocks import (
    Block,
    code,
    footnote,
    line,
    local_time,
    markup,
    one_line,
    passage,
    person,
    quote,
    rich,
    short,
    words,
)
from bot.slack.cards.code_boxes import changed_lines

# Cuts a text to a size, and says how many characters that hides.
Fit = Callable[[str, int], tuple[str, int]]

_TEXT_SIZE = 600
_BEFORE_SIZE = 500
_NAME_SIZE = 16
_SETTLED = {"approved": ", which policy approved", "rejected": ", which policy denied"}


def before(
    request: Request, show: Collection[str], personal: bool, fit: Fit
) -> tuple[list[Block], int]:
    """Rich text on what led to a request, and how many characters it hides.

    `personal` masks the personal data in the earlier arguments.
    """
    parts: list[Block] = []
    hidden = 0

    def cut(text: str, size: int) -> str:
        nonlocal hidden
        kept, left_out = fit(text, size)
        hidden += left_out
        return kept

    def said(lead: list[Block], text: str | None) -> list[Block]:
        if not (shown := one_line(text)):
            return [line(*lead, words("."))]
        return [line(*lead, words(":")), quote(*passage(cut(shown, _TEXT_SIZE)))]

    if rejection := request.rejected_before:
        which = "Before the edit, this" if request.edits else "This"
        lead = [words(f"⚠ {which} same call was {_ending(rejection)}", "bold"), words(" by ")]
        parts += said(
            [*lead, _who(rejection), words(" "), local_time(rejection.at)], rejection.reason
        )
    if earlier := request.earlier:
        did = " asked" if earlier.rejection.sent_back else " rejected an earlier request"
        parts += said(
            [words("↩ "), _who(earlier.rejection), words(did, "bold")], earlier.rejection.reason
        )
        reply = request.packet.reply
        old, diff = changes(earlier_args(request), request.packet.args, personal, show)
        replied = "The agent replied" if one_line(reply) else "The agent sent this with no reply"
        if not request.erased:
            parts += said([words(replied, "bold")], reply)
            parts.append(line(words(what_changed(earlier) + (" Before:" if old else ""))))
        if earlier.args:
            parts += [code(cut(old, _BEFORE_SIZE))] if old else []
            parts += changed_lines(cut(diff, _BEFORE_SIZE))
            parts += [line(words("Now:", "bold"))] if request.args and not request.edits else []
    return parts, hidden


def earlier_args(request: Request) -> dict[str, Any]:
    """All the arguments of the request that this one revises, which keeps only what differs."""
    if not (earlier := request.earlier) or not earlier.args:
        return {}
    same = {k: v for k, v in request.packet.args.items() if k not in (earlier.changed or ())}
    return same | earlier.args


def what_changed(earlier: Earlier) -> str:
    """By name, since two masked values can look alike."""
    action = f"The action was {short(show_text(earlier.action), 100)}. " if earlier.action else ""
    if earlier.changed is None:
        return f"{action}The earlier arguments are erased."
    if not earlier.changed:
        return f"{action}The arguments are the same."
    return f"{action}Changed: {short(show_text(', '.join(earlier.changed)), 300)}."


def after(request: Request) -> list[Block]:
    """What has come of a question or a rejection."""
    parts = []
    if request.sent_back and (question := one_line(request.reason)):
        parts.append(quote(words(short(question, _TEXT_SIZE))))
    if successor := request.revised_by:
        did = "replied with" if request.sent_back else "revised it in"
        lead = f"The agent {did} a new request{_SETTLED.get(successor.settled or '', '')}"
        reply = one_line(successor.reply)
        parts.append(line(words(f"{lead}{':' if reply else '.'}", "bold")))
        parts += [quote(words(short(reply, _TEXT_SIZE)))] if reply else []
    elif request.unanswered:
        parts.append(
            line(words("⌛ The agent has not replied,", "bold"), words(" so nothing ran."))
        )
    elif request.sent_back:
        parts.append(line(words("⏳ Waiting for the agent's reply.", "bold")))
    return [rich(*parts)] if parts else []


def related(request: Request) -> dict[str, str]:
    """The other requests that a card names, by id, each with its label."""
    labels = {}
    if request.rejected_before:
        labels[request.rejected_before.id] = "Earlier request for the same call"
    if request.earlier:
        labels[request.earlier.rejection.id] = "Earlier request"
    if request.revised_by:
        labels[request.revised_by.id] = "New request"
    return labels


def links(request: Request, permalinks: Mapping[str, str]) -> list[Block]:
    """One that has no card to link to is named by its id, for `/signoff show`."""
    texts = [
        f"<{permalinks[each]}|{label}>" if each in permalinks else f"{label}: {each}"
        for each, label in related(request).items()
    ]
    return [footnote(markup(" · ".join(texts)))] if texts else []


def row_notes(request: Request, size: int) -> str:
    """The lines below a pending request's row. `size` is for each text, and 0 leaves them out."""

    def said(lead: str, text: str | None) -> str:
        shown = one_line(text) if size else ""
        return f"\n{lead}: {short(shown, size)}" if shown else f"\n{lead}"

    def name(rejection: Rejection) -> str:
        return short(show_text(rejection.name), max(size // 3, _NAME_SIZE))

    notes = ""
    if request.pending and (same := request.rejected_before):
        notes += said(f"⚠ The same call was {_ending(same)} by {name(same)}", same.reason)
    if request.pending and request.earlier:
        earlier = request.earlier.rejection
        did = "asked" if earlier.sent_back else "rejected an earlier one"
        notes += said(f"↩ {name(earlier)} {did}", earlier.reason)
        notes += said("Reply", request.packet.reply) if size and request.packet.reply else ""
    return notes


def askers(requests: Collection[Request]) -> list[str]:
    """Those whose questions these requests answer."""
    rejections = (request.earlier.rejection for request in requests if request.earlier)
    return list(dict.fromkeys(each.user for each in rejections if each.user and each.sent_back))


def _ending(rejection: Rejection) -> str:
    return "sent back" if rejection.sent_back else "rejected"


def _who(rejection: Rejection) -> Block:
    return person(rejection.user) if rejection.user else words("Policy")
