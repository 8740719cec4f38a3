"""People's verdict on a request as the agent sent it, and how much that verdict weighs."""

from typing import Literal

from bot.core.request import Request

Verdict = Literal["approved", "rejected", "sent_back", "edited", "answered"]
Timing = Literal["before", "late", "after_the_fact"]

BAD = ("rejected", "edited")


def verdict_of(request: Request) -> Verdict | None:
    """None if nobody judged it. Silence and policy's own rulings are no evidence."""
    if request.edits:
        return "edited"  # whatever came of the edit, the original was not good enough
    if request.sent_back:
        return "sent_back"  # a question, which says neither yes nor no
    if request.decided_by == "reviewers":
        if request.status == "answered":
            return "answered"
        return "approved" if request.status == "approved" else "rejected"
    if _was_withdrawn_after_approval(request):
        return "approved"
    if not request.hindsight:
        return None
    # No quorum settles a disagreement in hindsight, so one objection is enough.
    objected = any(vote.choice == "reject" for vote in (*request.votes, *request.hindsight))
    return "rejected" if objected else "approved"


def _was_withdrawn_after_approval(request: Request) -> bool:
    """A rejection cannot be withdrawn, so leaving these out would tilt the evidence."""
    stages = request.stages
    return (
        (request.status, request.effect) == ("cancelled", "ask")
        and all(stage.passed_by for stage in stages)
        and not any(round.closing for stage in stages for round in stage.rounds)  # by silence
    )


def timing_of(request: Request) -> Timing:
    """When its verdict was given."""
    if request.edits or not request.hindsight:
        return "before"
    return hindsight_timing(request)


def hindsight_timing(request: Request) -> Timing:
    return "after_the_fact" if request.effect == "review" else "late"


def sample_of(request: Request) -> float:
    """The chance that it had of being put to people."""
    if request.effect == "review":
        return request.sample
    return 1.0 if request.effect == "ask" else 0.0


def weight_of(request: Request) -> float:
    """How many requests its verdict stands for."""
    return 1 / (sample_of(request) or 1)
