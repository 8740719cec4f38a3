"""Scripted reviewers, who take a scenario's steps in the stand-in as a visitor would."""

import asyncio
from collections.abc import Callable

from bot.core.request import Request
from handlers.cli.demo.agent import VOUCHERS
from handlers.cli.demo.scenarios import POLICY, TOGETHER, Ending, Scenario, Step
from handlers.cli.demo.shop import Shop
from slack_sim import Message, StoryError, User


async def play(shop: Shop, scenario: Scenario) -> Ending:
    """Run the agent's chore and the reviewers' steps, and return how it really ended."""
    earlier = {request.id for request in (await shop.client.list(limit=100)).items}
    since = shop.slack.next_ts()
    working = asyncio.create_task(shop.work(scenario.chore))
    try:
        for step in scenario.steps:
            await take(shop, step, since)
        report = await working
    finally:
        working.cancel()
        await asyncio.wait([working])
    made = {request.id for request in (await shop.client.list(limit=100)).items} - earlier
    requests = await shop.server.store.get_many(made)
    return Ending("; ".join(sorted(set(map(_verdict, requests)))), report)


async def take(shop: Shop, step: Step, since: str) -> None:
    """Make a step's move on a card that was posted after `since`."""
    person, label = shop.people[step.person], step.click
    channel = shop.channels.get(step.place, person.dm)

    def cards(*labels: str) -> list[Message]:
        return [m for m in channel.messages if m.ts > since and set(labels) & set(m.buttons)]

    if label is None:
        await _card_posted(shop, since)
    elif label == TOGETHER:
        await _approve_all(shop, person, lambda: cards(TOGETHER, "Approve"))
    elif label.startswith("/"):
        await _card_posted(shop, since)
        reply = await person.command(*label.split(maxsplit=1), channel=channel)
        if not (reply and reply.buttons):
            raise StoryError(f"{label} lists no request: {reply!r}")
    elif step.place == "home":
        await person.open_home()
        home = await shop.slack.until(lambda: person.home)
        await person.click(home, label)
        if label == POLICY:
            await shop.slack.until(lambda: "New rule" in home.buttons)
            await person.choose(home, "Edit", near="small refunds")
    else:
        found = await shop.slack.until(lambda: cards(label), what=f"a card with {label}")
        await person.click(found[-1], label)
    if step.form is not None:
        mentions = {f"@{name}": each for name, each in shop.people.items()}
        await _submit(person, {name: mentions.get(v, v) for name, v in step.form.items()})
    if label == "Ask":  # or the next step might click the card that was sent back
        await shop.slack.until(lambda: label not in found[-1].buttons)


async def _card_posted(shop: Shop, since: str) -> None:
    channels = shop.channels.values()
    await shop.slack.until(lambda: any(m.ts > since for c in channels for m in c.messages))


async def _approve_all(shop: Shop, person: User, cards: Callable[[], list[Message]]) -> None:
    """A burst's first few requests may each have their own card, before the batch messages."""
    done: set[str] = set()
    left = VOUCHERS
    while left > 0:
        card, *_ = await shop.slack.until(lambda: [m for m in cards() if m.ts not in done])
        done.add(card.ts)
        if TOGETHER in card.buttons:
            rows = card.buttons.count("Open")
            await person.click(card, TOGETHER)
            await _submit(person, {"All the rest": "Approve"})
            left -= rows
        else:
            await person.click(card, "Approve")
            left -= 1


async def _submit(person: User, form: dict[str, object]) -> None:
    # A modal may open as a placeholder, and get its form a moment later.
    await person.sees_modal(next(iter(form), ""))
    if errors := (await person.submit(form)).errors:
        raise StoryError(f"The form was refused: {errors}")


def _verdict(request: Request) -> str:
    parts = [f"escalated to {round.route}" for round in request.rounds if round.cause]
    parts += ["forwarded"] if request.forwards else []
    parts += ["edited"] if request.edits else []
    who = " and ".join(vote.name for vote in request.counted) or request.decided_by
    status = "sent back" if request.sent_back else request.status
    ended = status if status == "notified" else f"{status} by {who}"
    return ", ".join([*parts, ended])
