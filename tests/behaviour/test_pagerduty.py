"""Pages, against a local stand-in for PagerDuty's Events API v2."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

KEY = "r" * 32


class PagerDuty:
    """Takes what the API's reference requires, and keeps incidents by their dedup key."""

    def __init__(self):
        self.events, self.open, self.busy = [], set(), 0

    async def enqueue(self, request):
        event = await request.json()
        if self.busy:
            self.busy -= 1
            return web.Response(status=429)
        payload = event.get("payload", {})
        is_trigger = (
            event["event_action"] == "trigger"
            and 0 < len(payload.get("summary", "")) <= 1024
            and payload.get("source")
            and payload.get("severity") in ("critical", "error", "warning", "info")
        )
        if event["routing_key"] != KEY or not (is_trigger or event["event_action"] == "resolve"):
            return web.json_response({"status": "invalid event"}, status=400)
        self.events.append(event)
        (self.open.add if is_trigger else self.open.discard)(event["dedup_key"])
        return web.json_response({"status": "success"}, status=202)


@pytest.fixture
async def pagerduty(signoff, monkeypatch):
    stand_in, app = PagerDuty(), web.Application()
    app.router.add_post("/v2/enqueue", stand_in.enqueue)
    monkeypatch.setenv("OPS_ROUTING_KEY", KEY)
    async with TestServer(app, host="127.0.0.1") as server:
        signoff.overrides["pagerduty_url"] = str(server.make_url("/v2/enqueue"))
        await signoff.restart()
        team = {"channel": "#approvals", "reviewers": "anyone", "page": "OPS_ROUTING_KEY"}
        await signoff.use_routes(team=team)
        yield stand_in


async def test_a_page_holds_only_id_action_and_link_and_is_resolved(signoff, pagerduty):
    request = await signoff.ask("failover", args={"host": "db-7"}, question="Move db-7?")
    card = await signoff.card(request)
    await signoff.delivered()
    (event,) = pagerduty.events
    assert pagerduty.open == {request["id"]}
    assert "failover" in event["payload"]["summary"]
    assert card.ts.replace(".", "") in event["links"][0]["href"]
    assert "db-7" not in repr(event)

    await signoff.ana.click(card, "Approve")
    await signoff.delivered()
    assert not pagerduty.open


async def test_a_retried_trigger_never_follows_its_resolve(signoff, pagerduty):
    pagerduty.busy = 1
    await signoff.ana.click(await signoff.card(await signoff.ask()), "Approve")
    await signoff.delivered()
    assert [event["event_action"] for event in pagerduty.events] == ["trigger", "resolve"]


async def test_a_page_goes_out_while_slack_is_down(signoff, pagerduty):
    signoff.slack.down = True
    await signoff.advance(61)
    request = await signoff.ask()
    await signoff.eventually(lambda: pagerduty.open or signoff.clock.jump(0.1), seconds=5)
    assert pagerduty.open == {request["id"]}
