"""Faults put into a real server on purpose, which between them break every guarantee."""

SABOTAGE = "from tests.faults.sabotage import spoil; spoil()"


def spoil():
    import structlog

    from bot.core import claims, eligibility, votes
    from bot.delivery import callbacks
    from bot.delivery.cards import updates
    from bot.services.for_agents.agents import AgentService
    from storage import batch

    def wrap(owner, name):
        sound = getattr(owner, name)
        return lambda spoiled: setattr(owner, name, lambda *a, **k: spoiled(sound, *a, **k))

    @wrap(AgentService, "submit")
    async def take_one_twice(sound, self, key, packet, idempotency_key, *more, **named):
        if packet.args["n"] == 0:
            await sound(self, key, packet, None, *more, **named)
            structlog.get_logger().error("Sabotage", exc_info=_raised())
        return await sound(self, key, packet, idempotency_key, *more, **named)

    @wrap(votes, "cast")
    def forget_the_first_vote(sound, change, *vote, **more):
        if change.request.packet.action == "one" and change.request.id not in forgotten:
            forgotten.add(change.request.id)
        else:
            sound(change, *vote, **more)

    @wrap(claims, "claim")
    def claim_again(sound, change, digest, key):
        if change.request.claimed_at is None:  # the second succeeds, and leaves no event
            sound(change, digest, key)

    @wrap(callbacks, "callback_body")
    def misreport(sound, data):
        return sound(data.model_copy(update={"status": "failed"}))

    async def leave_stale(self, lane):
        lane.take()

    forgotten = set()
    updates.Updates._update_rationed = updates.Updates._update_clicked = leave_stale
    approvals = eligibility.RoundState.approvals
    eligibility.RoundState.approvals = property(lambda table: 2 * approvals.__get__(table))
    batch.Batch.use = lambda *_: None
    batch.link = lambda previous, fields: previous


def _raised():
    try:
        raise RuntimeError
    except RuntimeError as error:
        return error
