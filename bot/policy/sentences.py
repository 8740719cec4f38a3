"""A rule as a sentence for someone who does not read CEL. The result is plain text."""

import re
from decimal import Decimal

from bot.policy.describe import describe_repeats, duration
from bot.policy.model import Limit, Policy, Rule
from bot.policy.simple_conditions import SIGNS, UP_TO, Comparison, field_of, read_condition

_AMOUNT = "amount"  # the field that needs no naming: "Refunds up to 100"
_BOUNDS = {UP_TO: "up to", "<=": "up to", "<": "under", ">=": "from", ">": "over"}
_PERIODS = {60: "a minute", 3600: "an hour", 86400: "a day", 604800: "a week"}


def sentence(policy: Policy, rule: Rule) -> str:
    """Such as "Refunds up to 100 run without asking, up to 2,000 a day."."""
    route = rule.route or policy.default_route
    is_open = route and policy.routes[route].enabled
    share = "each" if rule.sample == 1 else f"{rule.sample * 100:g}% of them"
    outcome = {
        "allow": "run without asking",
        "deny": f"are denied ({rule.reason.rstrip('.')})" if rule.reason else "are denied",
        "notify": f"run, and {route} is told",
        "review": f"run, and {route} checks {share} afterwards",
        "ask": f"wait for {route}",
    }[rule.then]
    if rule.then not in ("allow", "deny") and not is_open:
        outcome = f"are denied, because {route} is switched off"
    text = f"{_subject(rule)} {outcome}"
    if rule.limits:
        past = f"{route} is asked" if is_open else "they are denied"
        limits = (
            limit_words(each, "of them") + (f" (shared as {each.name})" if each.name else "")
            for each in rule.limits
        )
        text += f", up to {' and '.join(limits)}. Past that, {past}"
    return f"{text}. {describe_repeats(rule.repeats)}" if rule.repeats else f"{text}."


def otherwise(policy: Policy) -> str:
    fate = f"waits for {policy.default_route}" if policy.default_route else "is denied"
    return f"Anything else {fate}."


def _subject(rule: Rule) -> str:
    subject = _plural(rule.action)
    if rule.agent != "*":
        subject += f" by {rule.agent}"
    if not rule.when:
        return subject
    comparisons = read_condition(rule.when)
    if comparisons is None:
        return f"{subject} where {' '.join(rule.when.split())}"
    bounds = [each for each in comparisons if each.field == _AMOUNT and each.sign in _BOUNDS]
    if bounds:
        subject += " " + " and ".join(f"{_BOUNDS[b.sign]} {_value(b.value)}" for b in bounds)
    if others := [_clause(each) for each in comparisons if each not in bounds]:
        subject += f" where {' and '.join(others)}"
    return subject


def _plural(action: str) -> str:
    if action == "*":
        return "All actions"
    if not re.fullmatch("[a-z]+(?<![sxz])(?<![cs]h)(?<![^aeiou]y)", action):
        return f"Requests for {action}"
    return f"{action.capitalize()}s"


def _clause(comparison: Comparison) -> str:
    return f"{comparison.field} {SIGNS[comparison.sign]} {_value(comparison.value)}"


def _value(text: str) -> str:
    return f"{Decimal(text):,f}" if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) else text


def limit_words(limit: Limit, counted: str = "") -> str:
    """Such as "3 requests a day for each customer". `counted` takes the place of "requests"."""
    counted = counted or f"request{'' if limit.max == 1 else 's'}"
    field = limit.sum and field_of(" ".join(limit.sum.split()))
    is_plain = field == _AMOUNT or (field and limit.name)  # the name says what it adds up
    unit = "" if is_plain else f" of {field}" if field else f" {counted}"
    text = f"{limit.max:,f}{unit} {_PERIODS.get(int(limit.per)) or f'in {duration(limit.per)}'}"
    if limit.by:
        text += f" for each {field_of(' '.join(limit.by.split()))}"
    return text
