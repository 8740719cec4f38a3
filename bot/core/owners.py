"""Noting whom `reviewers_from` has narrowed a round to, so that cards, Home and the log agree."""

from bot.core import events, jobs
from bot.core.change import Change
from bot.core.eligibility import RoundState


def note_owners(change: Change, state: RoundState) -> None:
    round, revision = state.round, change.request.revision
    if state.roster.fault:
        return  # nobody knows who the reviewers are
    is_news = state.owners != round.owners
    if not is_news and (not state.route.reviewers_from or round.owners_revision == revision):
        return
    change.record(events.Narrowed(state.route.name, list(state.owners)))
    # Slack notifies nobody of a mention that a redraw adds.
    if is_news and round.asked and state.roster.channel and not _reminds(change):
        change.jobs.append(jobs.Remind(state.route.name, reassigned=True))
    round.owners, round.owners_revision = state.owners, revision


def _reminds(change: Change) -> bool:
    return any(isinstance(job, jobs.Remind) for job in change.jobs)
