"""Asks Slack whether it would take each of the bot's cards and modals. Nothing is posted."""

import asyncio
import json
import time

from bot.errors import SlackFault
from bot.ops.doctor.findings import Finding, fault, ok, warning
from bot.ops.doctor.samples import Sample, samples
from bot.slack.api import SlackApi

CHECK = "cards and modals"
_REFUSALS = ("invalid_blocks", "invalid_view")
_TIMEOUT = 90  # seconds. Slack does not publish this method's rate limit.
_MOST_NAMED = 5


async def validate(slack: SlackApi) -> Finding:
    drawn = list(samples(time.time()))
    refused, checked, stopped = [], 0, None
    try:
        async with asyncio.timeout(_TIMEOUT):
            for sample in drawn:
                if why := await _refusal(slack, sample):
                    refused.append(f"{sample.name}: {why}")
                checked += 1
    except (SlackFault, TimeoutError) as error:
        stopped = error.code if isinstance(error, SlackFault) else "it took too long"
    if refused:
        more = f"; and {len(refused) - _MOST_NAMED} more" if refused[_MOST_NAMED:] else ""
        return fault(
            CHECK,
            f"Slack refuses {len(refused)} of {checked} samples. {'; '.join(refused[:_MOST_NAMED])}"
            f"{more}. That is a bug in Signoff: upgrade it, or report this line.",
        )
    if stopped:
        return warning(
            CHECK, f"Slack checked {checked} of {len(drawn)} samples ({stopped}). Try again later."
        )
    return ok(CHECK, f"Slack accepts all {checked} samples")


async def _refusal(slack: SlackApi, sample: Sample) -> str | None:
    while True:
        try:
            await slack.ask("blocks.validate", **{sample.kind: json.dumps(sample.content)})
        except SlackFault as error:
            if error.code in _REFUSALS:
                return f"{error.code} at {error.places[0]}" if error.places else error.code
            if error.code != "ratelimited":  # `ask` waits for as long as Slack has said
                raise
        else:
            return None
