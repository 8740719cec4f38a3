"""A card says that the same agent's identical call was rejected in the last day."""

import asyncio

from bot.times import DAY
from storage import batch

ARGS = {"order": "A-17", "amount": 300}
NOTE = "same call was rejected"
QUIET = {"channel": "#approvals", "reviewers": "anyone", "timeout": "5m", "on_timeout": "approve"}


async def reject(signoff, request=None, reason="It was refunded in May."):
    request = request or await signoff.ask("refund", args=ARGS)
    await signoff.fill(signoff.ben, await signoff.card(request), "Reject", {"Reason": reason})
    return await signoff.decided(request)


async def text_of(signoff, action="refund", args=ARGS, **fields):
    return (await signoff.card(await signoff.ask(action, args=args, **fields))).text


async def test_the_card_says_who_rejected_it_and_why_for_a_day(signoff):
    await reject(signoff)
    await signoff.restart()

    text = await text_of(signoff, args=dict(reversed(ARGS.items())), question="Other words?")
    assert NOTE in text
    assert "It was refunded in May." in text
    assert "ben" in text.partition(NOTE)[2].splitlines()[0].lower()

    assert NOTE not in await text_of(signoff, args=ARGS | {"amount": 301})
    assert NOTE not in await text_of(signoff, "credit")
    assert NOTE not in await text_of(signoff, key=(await signoff.add_key("other"))["key"])
    await signoff.advance(DAY)
    assert NOTE not in await text_of(signoff)


async def test_silence_approves_neither_a_later_copy_nor_one_that_was_pending(signoff):
    await signoff.use_routes(quiet=QUIET)
    twin = await signoff.ask("refund", args=ARGS)
    card = await signoff.card(twin)
    await reject(signoff)
    later = await signoff.ask("refund", args=ARGS)
    other = await signoff.ask("refund", args=ARGS | {"amount": 301})
    await signoff.sees(card, NOTE)
    await signoff.delivered()

    await signoff.advance(301)

    endings = [(await signoff.decided(each))["status"] for each in (twin, later, other)]
    assert endings == ["expired", "expired", "approved"]


async def test_a_row_in_a_batch_and_decide_together_say_so(signoff):
    await reject(signoff)
    sent = [ARGS | {"amount": 100 + n} for n in range(19)] + [ARGS]

    await asyncio.gather(*(signoff.ask("refund", args=args) for args in sent))
    await signoff.delivered()

    message = next(each for each in signoff.approvals.messages if NOTE in each.text)
    assert message.text.count(f"{NOTE} by") == 1
    assert "It was refunded in May." in message.text
    await signoff.ana.click(message, "Decide together")
    assert NOTE in (await signoff.slack.until(lambda: signoff.ana.modal)).text


async def test_a_question_in_between_does_not_hide_the_rejection(signoff):
    await reject(signoff)
    second = await signoff.ask("refund", args=ARGS, can_revise=True)
    question = {"Your question, or what to change": "Why again?"}
    await signoff.fill(signoff.ana, await signoff.card(second), "Ask", question)

    text = await text_of(signoff, revises=second["id"], reply="The customer insists.")

    assert "It was refunded in May." in text
    assert "Why again?" in text


async def test_a_request_past_a_limit_says_so_too(signoff):
    rule = {"action": "refund", "then": "allow", "limits": [{"max": 1, "per": "1d"}]}
    await signoff.use_routes([rule], team={"channel": "#approvals", "reviewers": "anyone"})
    await signoff.ask("refund", args=ARGS)
    await reject(signoff)

    await signoff.sees(await signoff.card(await signoff.ask("refund", args=ARGS)), NOTE)


async def test_the_lookup_uses_indexes_and_is_spared_what_policy_settles(signoff, monkeypatch):
    query, lookups = batch.SEALED_BY_CALL, []

    def spy(**values):
        lookups.append(values)
        return query(**values)

    monkeypatch.setattr(batch, "SEALED_BY_CALL", spy)
    await signoff.ask("read_orders")
    await signoff.ask("drop_table")
    assert lookups == []

    await signoff.ask("refund", args=ARGS)
    (values,) = lookups
    database = signoff.store.database
    if database.path:
        async with database.transaction() as connection:
            sql, bound = query.bound(connection.dialect, values)
            plan = await connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", bound)
        assert "SCAN" not in str(plan.all())
