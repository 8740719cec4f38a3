"""The chain's head, which goes to Slack each day."""

import re

from tests.harness import POLICY


async def test_the_head_goes_to_slack_once_a_day(signoff, cli):
    for amount in (10, 20, 30):  # with the policy and the key, eight events
        await signoff.ask("refund", args={"amount": amount})
    channel = signoff.slack.add_channel("audit", members=[signoff.lee])
    await signoff.advance(86400 - signoff.clock.now() % 86400 + 60)
    await signoff.use_policy(f'{POLICY}audit_channel: "#audit"\n')
    await signoff.advance(60)
    first = await signoff.slack.until(lambda: channel.messages[0])
    head = re.search(r"--head (9:[0-9a-f]{64})", first.text)[1]
    await signoff.delivered()

    await signoff.restart()
    await signoff.advance(3600)
    await signoff.ask("read_more")
    await cli("audit", "verify", "--head", head)
    await signoff.advance(86400)
    await signoff.slack.until(lambda: channel.messages[1])
    await signoff.delivered()
    assert [re.search(r"(\d+):[0-9a-f]{64}", m.text)[1] for m in channel.messages] == ["9", "11"]
