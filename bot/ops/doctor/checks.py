"""Runs the doctor's checks in order. One that fails holds back only those that depend on it."""

import aiohttp

from bot.clock import Clock
from bot.errors import NETWORK_REMEDIES, SlackFault
from bot.ops.doctor import block_kit, local
from bot.ops.doctor.findings import Finding, Reporter, fault, ok, warning
from bot.ops.doctor.slack_names import Names
from bot.ops.slack_manifest import manifest
from bot.settings import ENV_FILE, Settings
from bot.slack.api import SlackApi

SLACK_TIMEOUT = aiohttp.ClientTimeout(total=20, sock_connect=5)


async def run_checks(settings: Settings, report: Reporter) -> None:
    local.check_permissions(ENV_FILE, report)
    await local.check_install(settings, report)
    policy = await local.check_policy_file(settings, report)
    if not settings.slack_bot_token:
        report(fault("bot token", "SLACK_BOT_TOKEN is not set. `signoff init` shows where it is."))
        return
    async with aiohttp.ClientSession(timeout=SLACK_TIMEOUT) as http:
        token = settings.slack_bot_token.get_secret_value()
        slack = SlackApi(token, settings.slack_api_url, http, Clock())
        try:
            identity = await slack.call("auth.test")
        except SlackFault as error:
            report(fault("bot token", _remedy(error)))
            return
        report(ok("bot token", f"{identity.get('user')} in workspace {identity.get('team')}"))
        report(_scopes(identity["scopes"]))
        report(await _clicks(slack, settings))
        report(await block_kit.validate(slack))
        if policy:
            try:
                await Names(slack, policy).check(report)
            except SlackFault as error:
                report(fault("names", _remedy(error)))


def _scopes(granted: str | None) -> Finding:
    needed = manifest()["oauth_config"]["scopes"]["bot"]
    if granted is None:
        return warning("scopes", "Slack did not list them. Compare them with manifest.yml.")
    if lacking := sorted(set(needed) - {scope.strip() for scope in granted.split(",")}):
        remedy = "Add that under OAuth & Permissions, and reinstall the app."
        if lacking == ["files:write"]:
            effect = "so no image or snippet is posted, and attached text is only in Details"
            return warning("scopes", f"The app lacks files:write, {effect}. {remedy}")
        return fault("scopes", f"The app lacks {', '.join(lacking)}. {remedy}")
    return ok("scopes", f"all {len(needed)} of the manifest")


async def _clicks(slack: SlackApi, settings: Settings) -> Finding:
    if settings.slack_app_token:
        try:  # only the address is fetched: a connection would take clicks from a running server
            await slack.call("apps.connections.open", settings.slack_app_token.get_secret_value())
        except SlackFault as error:
            if not error.permanent:
                return fault("app token", _remedy(error))
            return fault(
                "app token",
                f"Slack refuses SLACK_APP_TOKEN ({error.code}). Turn Socket Mode on, and generate "
                "a token with connections:write under Basic Information.",
            )
        return ok("app token", "Socket Mode")
    if settings.slack_signing_secret:
        return warning("signing secret", "Only a click can prove it: run with --send-test.")
    return fault(
        "app token",
        "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET to take clicks over HTTP.",
    )


def _remedy(error: SlackFault) -> str:
    if error.permanent or error.code in NETWORK_REMEDIES:
        return error.remedy("this app").removesuffix(" Run `signoff doctor`.")
    if error.code == "ratelimited":
        return "Slack asks for a pause. Try again in a minute."
    return f"Slack has trouble ({error}). Try again later."
