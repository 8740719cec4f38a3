"""Runs the checks one after another, and reports on each."""

from collections import Counter
from collections.abc import Sequence

from bot.errors import SlackFault
from bot.ops.doctor.trial_request import why_not_listen
from bot.settings import Settings
from live.checks import Check
from live.session import CannotStart, Failed, Owner, Skipped, start


async def run(
    settings: Settings,
    owner: Owner,
    channel: str,
    person: str,
    checks: Sequence[Check],
    paced: bool = True,
) -> dict[str, str]:
    """Each check's result, by name: passed, FAILED or skipped. Raises CannotStart."""
    if not (settings.slack_bot_token and settings.slack_app_token):
        raise CannotStart("Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, here or in .env.")
    if await why_not_listen(settings):
        raise CannotStart(
            "The app's Socket Mode is in use, or does not open. This test would take a running "
            "server's clicks: stop that, or use another app. `signoff doctor` checks the tokens."
        )
    results, notes = {}, []
    async with start(settings, owner, channel, person, paced) as test:
        for number, check in enumerate(checks, 1):
            print(f"\n{number} of {len(checks)}. {check.__doc__}")
            result, why = "passed", ""
            try:
                await check(test)
            except (Failed, SlackFault) as error:
                result, why = "FAILED", str(error)
            except Skipped as error:
                result, why = "skipped", str(error)
            print(f"   {result}. {why}".rstrip())
            results[check.__name__] = result
            notes.append(f"{result:8}{check.__name__}  {why}".rstrip())
            await test.withdraw()
    totals = ", ".join(f"{number} {result}" for result, number in Counter(results.values()).items())
    print("", *notes, f"{totals}.", sep="\n")
    return results
