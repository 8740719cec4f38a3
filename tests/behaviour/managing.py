"""An admin's way around the Policy page."""

MANAGED = """\
# The shop's policy.
admins: [role:leads]
policy_route: changes
roles:
  leads: [lee@example.com]
  board: [lee@example.com, ben@example.com]
  finance: [Ana@example.com, ben@example.com, cy@example.com]
routes:
  support: &open
    channel: "#approvals"
    reviewers: anyone
  large:
    channel: "#finance"
    reviewers: [role:finance]
    quorum: 2
    remind: 10m  # finance forgets
  night: {reviewers: cy@example.com, page: NIGHT_KEY}
  changes:
    channel: "#finance"
    reviewers: role:board
    on_timeout: escalate
    escalate_to: owners
  owners: {reviewers: cy@example.com}
rules:
  # Agreed with finance.
  - name: small refunds
    action: refund
    when: args.amount > 0 && args.amount <= 50
    then: allow
    limits: [{sum: args.amount, max: 2000, per: 1d}]
  - name: large refunds
    action: refund
    when: args.amount > 500
    route: large
  - {action: "drop_*", then: deny}
  - {action: wake, route: night}
default_route: support
"""


class Manager:
    """Lee proposes, and Ben approves."""

    def __init__(self, signoff):
        self.signoff, self.lee = signoff, signoff.lee

    async def page(self, tab="Rules"):
        home = await self.lee.open_home()
        await self.signoff.slack.until(lambda: "Policy" in home.buttons)
        await self.lee.click(home, "Policy")
        await self.signoff.slack.until(lambda: "← Home" in self.lee.home.buttons)
        if tab != "Rules":
            await self.lee.click(self.lee.home, tab)
            await self.signoff.slack.until(lambda: "first rule that" not in self.lee.home.text)
        return self.lee.home

    async def open(self, choice, near=None, tab="Rules"):
        page = await self.page(tab)
        await (self.lee.click if choice in page.buttons else self.lee.choose)(
            page, choice, near=near
        )
        return await self.signoff.slack.until(
            lambda: self.lee.modal and "One moment" not in self.lee.modal.text and self.lee.modal
        )

    async def send(self, values=None):
        """Submit the open form, and give the id of the request that it makes."""
        assert (await self.lee.submit(values)).errors == {}
        text = (await self.lee.sees_modal("Sent to route")).text
        (request,), _ = await self.signoff.store.page(1, agent="signoff:policy")
        return {"id": request.id, "text": text}

    async def propose(self, choice, near=None, values=None, tab="Rules"):
        await self.open(choice, near, tab)
        return await self.send(values)

    async def approve(self, request):
        card = await self.signoff.card(request, self.signoff.finance)
        await self.signoff.ben.click(card, "Approve")
        await self.signoff.slack.until(lambda: "Approve" not in card.buttons)
        return card

    async def change(self, *how, **more):
        card = await self.approve(await self.propose(*how, **more))
        assert "came into force" in card.text
        return card

    async def threshold(self, value):
        return await self.change("Edit", "small refunds", {"Value": str(value)})

    async def refund(self, amount):
        return (await self.signoff.ask("refund", args={"amount": amount}))["status"]
