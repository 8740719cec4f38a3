"""The people's side of a test: what a reviewer sees and does, with cards found by their words."""

from agent_client import AsyncClient

POLICY = """
routes:
  support: {channel: "#approvals", reviewers: anyone}
  refunds:
    channel: "#approvals"
    reviewers: anyone
    editable: [amount, command]
  lost: {channel: "#nowhere", reviewers: [lee@example.com]}
rules:
  - {action: lookup, then: allow}
  - {action: "drop_*", then: deny, reason: Never drop anything.}
  - {action: misrouted, route: lost}
  - {action: tip, when: args.amount <= 5, then: allow}
  - {action: tip, then: deny}
  - {action: refund, when: has(args.order) && args.amount <= 5, then: allow}
  - {action: refund, route: refunds}
default_route: support
"""


class Workspace:
    """Lee reviews everything, in #approvals and by DM."""

    def __init__(self, signoff):
        self._signoff = signoff
        self.url, self.key, self.slack = signoff.url, signoff.key, signoff.slack
        self.start, self.stop, self.add_key = signoff.start, signoff.stop, signoff.add_key
        self.reviewer = signoff.lee
        self.client = AsyncClient(self.url, self.key)

    @property
    def reviewer_name(self):
        return self.reviewer.real_name

    @property
    def cards(self):
        messages = [*self._signoff.approvals.messages, *self.reviewer.dms]
        return [message for message in messages if message.buttons]

    async def card(self, words):
        """The newest card with these words. A framework's first import can take a while."""
        return await self.slack.until(
            lambda: [card for card in self.cards if words in card.text][-1], timeout=90
        )

    async def requests(self):
        """Oldest first."""
        return (await self.client.list(limit=200)).items[::-1]

    async def pass_an_hour(self):
        await self._signoff.advance(3601)

    async def approve(self, words):
        await self.reviewer.click(await self.card(words), "Approve")

    async def reject(self, words, reason, alternative=None):
        instead = {"Do this instead": alternative} if alternative else {}
        await self._submit(words, "Reject", {"Reason": reason, **instead})

    async def ask(self, words, question):
        await self._submit(words, "Ask", {"Your question, or what to change": question})

    async def edit(self, words, **entries):
        await self._submit(words, "Edit", entries)

    async def answer(self, words, text):
        await self._submit(words, "Answer", {"Answer": text})

    async def fill_in(self, words, **entries):
        await self._submit(words, "Answer", entries)

    async def close_case(self, words, note):
        card = await self.card(words)
        await self.reviewer.click(card, "Take over")
        await self.slack.until(lambda: "Close" in card.buttons)
        await self._submit(words, "Close", {"Note": note})

    async def _submit(self, words, button, entries):
        await self.reviewer.click(await self.card(words), button)
        labels = {label.lower(): label for label in (await self.reviewer.sees_modal()).inputs}
        result = await self.reviewer.submit({labels[k.lower()]: v for k, v in entries.items()})
        assert not result.errors
