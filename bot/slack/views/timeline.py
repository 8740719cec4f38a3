"""What has happened to a request, in order, for Details.

To add a kind of entry, write a function that yields `Entry` and list it in `entries`. The entries
of several requests can be joined, since `draw` sorts them.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.core.context import DecisionContext
from bot.core.eligibility import is_reviewer, round_state
from bot.core.request import Request, Round
from bot.core.timeouts import REPLY_SECONDS
from bot.display.values import show_text
from bot.slack.blocks import (
    MAX_MENTIONS,
    Block,
    line,
    local_time,
    one_line,
    passage,
    person,
    short,
    words,
)
from bot.slack.cards.asking_agent import what_changed
from bot.slack.cards.body import changed_names
from bot.slack.cards.outcome import DID, forwarded, stood_in_for

_BY = {"policy": " by policy", "timeout": " at the deadline"}


class Entry(NamedTuple):
    at: float
    what: list[Block]  # `person` and `words`
    note: str | None = None  # a person's or an agent's text, which `draw` redacts


def entries(request: Request, context: DecisionContext) -> list[Entry]:
    """Among those of one moment, a cause comes before its effect."""
    return [
        *_rejected_before(request),
        *_sending(
            request, "this request" if request.earlier or request.revised_by else "the request"
        ),
        *_limit(request),
        *_edits(request),
        *_votes(request),
        *(Entry(each.at, forwarded(each), each.note) for each in request.forwards),
        *_escalations(request, context),
        *_ending(request, context),
    ]


def exchange_entries(
    request: Request, turns: Iterable[Request], reader: str, context: DecisionContext
) -> list[Entry]:
    """A request's entries, among those of the other requests in its exchange."""
    found = []
    for turn in turns:
        if turn.id == request.id:
            found += entries(request, context)
            continue
        some = [*_sending(turn, turn.id), *_votes(turn), *_ending(turn, context)]
        if not is_reviewer(turn, context, reader):  # its personal data is not theirs to see
            some = [each._replace(note=each.note and show_text(each.note)) for each in some]
        found += some
    return found


def draw(some: Iterable[Entry]) -> list[Block]:
    """A line of rich text for each, with its time in the reader's own zone."""
    return [
        line(
            local_time(entry.at),
            words(" · "),
            *entry.what,
            *(passage(f": {one_line(entry.note, personal=False)}") if entry.note else ()),
        )
        for entry in sorted(some, key=lambda entry: entry.at)
    ]


def _sending(request: Request, which: str) -> Iterator[Entry]:
    at, reply = request.created_at, request.packet.reply
    if reply:
        yield Entry(at, [words(f"{request.agent} replied")], reply)
    changed = f". {what_changed(request.earlier)}" if request.earlier else ""
    yield Entry(at, [words(f"{request.agent} sent {which}{changed}")])


def _rejected_before(request: Request) -> Iterator[Entry]:
    if (each := request.rejected_before) and each.user:
        did = f" {'sent back' if each.sent_back else 'rejected'} the same call in {each.id}"
        yield Entry(each.at, [person(each.user), words(did)], each.reason)


def _limit(request: Request) -> Iterator[Entry]:
    if past := request.past_limit:
        yield Entry(
            request.created_at, [words(f"Past the limit of {short(past.description, 500)}")]
        )


def _edits(request: Request) -> Iterator[Entry]:
    before = request.packet.args
    for edit in request.edits:
        yield Entry(
            edit.at,
            [person(edit.user), words(f" edited it, changing: {changed_names(before, edit.args)}")],
        )
        before = edit.args


def _votes(request: Request) -> Iterator[Entry]:
    for vote in request.votes:
        did = " asked the agent" if vote.asks else f" {DID[vote.choice]}"
        what = [person(vote.user), words(did), *stood_in_for(vote)]
        if vote.for_run:
            what.insert(2, words(" it and its repeats in this run"))
        if vote.revision != request.revision:
            what.append(words(" (cleared by an edit)"))
        yield Entry(vote.at, what, vote.reason)
    for vote in request.hindsight:
        did = f" would have {DID[vote.choice]} it"
        yield Entry(vote.at, [person(vote.user), words(did)], vote.reason)


def _escalations(request: Request, context: DecisionContext) -> Iterator[Entry]:
    """Those that nobody asked for, and the start of each later stage."""
    for index, stage in enumerate(request.stages):
        for position, round in enumerate(stage.rounds):
            at, onward = round.opened_at, f"Escalated to {round.route}"
            if at is None:
                continue
            if round.cause == "timeout":
                silent = _silent(request, context, stage.rounds[position - 1], index, at)
                yield Entry(at, [words(f"{onward}, with no answer in time from "), *silent])
            elif round.cause == "fault":
                yield Entry(at, [words(f"{onward}, as too few reviewers could be asked")])
            elif index and not position:
                yield Entry(at, [words(f"Stage {index + 1} began, on route {round.route}")])


def _ending(request: Request, context: DecisionContext) -> Iterator[Entry]:
    if (at := request.resolved_at) is None:
        return
    if request.sent_back:
        if request.unanswered and not request.revised_by:
            yield Entry(at + REPLY_SECONDS, [words(f"No reply from {request.agent}")])
    elif request.status == "expired" and request.rounds and not request.taken_by:
        silent = _silent(request, context, request.rounds[-1], request.stage, at)
        yield Entry(at, [words("Expired, with no answer from "), *silent])
    elif request.status != "notified":
        what = request.status.capitalize() + _BY.get(request.decided_by or "", "")
        yield Entry(at, [words(what, "bold")], None if request.decided_by else request.reason)
    if request.lapsed and request.valid_until:
        yield Entry(request.valid_until, [words("The approval lapsed unused")])
    if request.claimed_at:
        yield Entry(request.claimed_at, [words(f"{request.agent} used the approval")])


def _silent(
    request: Request, context: DecisionContext, round: Round, stage: int, at: float
) -> list[Block]:
    """A round's reviewers who had not voted by a time. They may have voted since."""
    state = round_state(request, context, round, stage)
    voted = {who for vote in state.votes if vote.at <= at for who in vote.uses}
    later = {who for vote in request.counted if vote.stage > stage for who in vote.uses}
    users = sorted(state.roster.members - (state.barred - later) - voted)
    return _people(users) if users and not state.anyone else [words(f"route {round.route}")]


def _people(users: Sequence[str]) -> list[Block]:
    parts = [part for user in users[:MAX_MENTIONS] for part in (words(", "), person(user))][1:]
    more = len(users) - MAX_MENTIONS
    return [*parts, words(f" and {more:,} more")] if more > 0 else parts
