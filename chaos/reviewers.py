"""People in Slack. They click what they see, and click again when that shows an error."""

import asyncio
import json
import re
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from chaos.evidence import Card, Case, Click
from chaos.script import CHANNELS, MANAGERS, OUTSIDER, REVIEWERS, Intent
from slack_sim import Message, NoAck, Slack, StoryError, User, View

NOT_RECORDED = "try again"  # ends each notice that a click did not go through
_ID = re.compile(r"req_\w+")
_STATUS = re.compile(r"Approved|Rejected|Expired|Cancelled|Failed")
_MODAL_SECONDS = 3


class Reviewers:
    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self.people = {
            name: slack.add_user(name, email=f"{name}@example.com")
            for name in (*REVIEWERS, *MANAGERS, OUTSIDER)
        }
        for channel in CHANNELS:
            members = [self.people[name] for name in (*REVIEWERS, OUTSIDER)]
            slack.add_channel(channel, members=members)
        self._hands: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # one modal at a time
        self._messages: dict[str, list[Message]] = defaultdict(list)
        slack.watch(self._notice)

    async def act(self, intent: Intent, case: Case) -> None:
        person, request = self.people[intent.person], case.submitted
        while not (seen := [m for m in self._messages[request.id] if _is_for(m, person)]):
            if case.waited:
                return
            await asyncio.sleep(0.1)
        card = seen[-1].copy()  # a screen can lag behind the message
        start = request.deadline if request.action == "race" else None
        await asyncio.sleep(intent.delay + (start.timestamp() - time.time() if start else 0))
        while True:
            with suppress(NoAck, StoryError, TimeoutError):
                async with self._hands[person.id]:
                    if await self._vote(person, intent, case, card):
                        return
            if case.waited:
                return
            await asyncio.sleep(1)

    def testify(self, case: Case, stored: Collection[tuple[str, str]]) -> None:
        """Note what each card shows. `stored` has the channel and ts of those the bot knows."""
        for message in self._messages[case.submitted.id]:
            row = _rows(message).get(case.submitted.id)
            status = _STATUS.search(message.text if row is None else row)
            shows = status[0].lower() if status and "Approve" not in message.buttons else "pending"
            known = (message.channel.id, message.ts) in stored
            case.cards.append(Card(message.channel.name, message.ts, shows, known))

    def _notice(self, message: Message) -> None:
        if not message.history and not message.only and message.buttons:
            for request_id in _rows(message) or _ID.findall(json.dumps(message.blocks))[:1]:
                self._messages[request_id].append(message)

    async def _vote(self, person: User, intent: Intent, case: Case, card: Message) -> bool:
        """False if it should be tried again."""
        label, request = intent.choice.capitalize(), case.submitted
        surface: Message | View = card
        if request.id in _rows(card):
            (block,) = (b for b in card.blocks if request.id in str(b.get("accessory")))
            await person.use(card, block, block["accessory"])
            surface = (await self._modal(person)).copy()
        if label not in surface.buttons:
            return True
        if request.action == "reasons":
            await person.click(surface, label)
            form = await self._modal(person, with_form=True)
        person.ephemerals.clear()
        click = Click(intent.person, intent.choice, float("inf"), acknowledged=False)
        case.clicks.append(click)
        acts = (
            person.submit({"Reason": "As scripted"}, modal=form)
            if request.action == "reasons"
            else person.click(surface, label)
            for _ in range(intent.clicks)
        )
        results = await asyncio.gather(*acts, return_exceptions=True)
        click.answered_at = time.time()
        notices = [each.text for each in (*person.ephemerals, *person.modals)]
        was_told = any(NOT_RECORDED in notice.lower() for notice in notices)
        click.acknowledged = not was_told and not all(isinstance(r, Exception) for r in results)
        return click.acknowledged

    async def _modal(self, person: User, with_form: bool = False) -> View:
        def shown() -> View | None:
            modal = person.modal
            return modal if modal and (modal.submit_label or not with_form) else None

        return await self._slack.until(shown, timeout=_MODAL_SECONDS)


def _is_for(message: Message, person: User) -> bool:
    return person in message.channel.members or message.channel is person.dm


def _rows(message: Message) -> dict[str, str]:
    """A batch message's lines, by request id."""
    return {
        found[0]: block["text"]["text"]
        for block in message.blocks
        if (found := _ID.search(str(block.get("accessory"))))
    }
