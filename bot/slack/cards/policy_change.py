"""A change of policy on its card, and the messages about the policy."""

from bot.core.card_limits import CARD_ARGS_LINES, CARD_ARGS_SIZE
from bot.core.request import Request
from bot.display.values import show_text
from bot.policy.changes.model import PolicyChange
from bot.redaction import visible
from bot.slack.blocks import (
    Block,
    clip,
    code,
    footnote,
    line,
    passage,
    plain,
    quote,
    rich,
    short,
    words,
)

_LABELS = ("Before: ", "After: ")


def change_body(request: Request, change: PolicyChange, brief: bool, whole: bool) -> list[Block]:
    """In place of the agent's part of a card. A change that is cut here is whole in its `args`."""

    def fit(text: str, size: int = CARD_ARGS_SIZE) -> str:
        return text if whole else clip(text, size, CARD_ARGS_LINES)[0]

    said, diff = visible("\n\n".join(change.words)), visible(change.diff)
    author = short(show_text(request.requester.name), 80) if request.requester else "An admin"
    parts = [line(words(f"{author} proposes a change to the policy", "bold"))]
    parts += [line(*labelled(fit(said))), code(fit(diff))]
    if request.packet.goal:
        parts.append(
            quote(words("Why: ", "bold"), *passage(fit(show_text(request.packet.goal), 500)))
        )
    if request.packet.evidence and not brief:
        replay = "\n".join(f"• {show_text(str(each))}" for each in request.packet.evidence)
        parts.append(quote(words("Had it been in force:\n", "bold"), *passage(fit(replay, 1500))))
    is_cut = not whole and not (fits_a_card(said) and fits_a_card(diff))
    return [
        rich(*parts),
        *([footnote(plain("✂ Details shows the whole change."))] if is_cut else []),
    ]


def fits_a_card(text: str) -> bool:
    return not clip(visible(text), CARD_ARGS_SIZE, CARD_ARGS_LINES)[1]


def labelled(text: str) -> list[Block]:
    elements = []
    for row in text.splitlines(keepends=True):
        if label := next((each for each in _LABELS if row.startswith(each)), ""):
            elements.append(words(label, "bold"))
        elements += passage(row.removeprefix(label))
    return elements


def outcome(request: Request, change: PolicyChange) -> tuple[str, list[Block]]:
    """For its author."""
    title = f"Your change to the policy {_ENDINGS.get(request.status, 'was not made')}"
    why = "" if change.version else f"\n{short(show_text(request.reason or ''), 600)}"
    said = clip(visible("\n\n".join(change.words)), 1500)[0]
    lead = line(words(f"{title}.", "bold"), *passage(why.rstrip()))
    return title, [rich(lead, quote(*labelled(said))), footnote(plain(request.id))]


_ENDINGS = {"approved": "is in force", "rejected": "was rejected", "expired": "has expired"}


def file_problem(problem: str) -> Block:
    lead = words("⚠ The policy file is not in force. The last good policy still applies.", "bold")
    return rich(line(lead), code(clip(show_text(problem, personal=False), 2000, 20)[0]))
