"""Calls to Slack, under its rate limits."""

from tests.harness import Signoff


async def test_a_method_without_a_pace_goes_at_once(tmp_path, database_url):
    async with Signoff(tmp_path, database_url, paced=True) as signoff:
        reply = await signoff.server.slack.ask("auth.test")
        assert reply["user_id"] == signoff.slack.bot_user_id
