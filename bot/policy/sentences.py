"""Rules, limits and routes in plain words, for someone who does not read YAML or CEL.

The result is plain text: escape it before it goes to Slack.
"""

import re
from decimal import Decimal

from bot.policy.cel import on_one_line
from bot.policy.model import ANYONE, Limit, Policy, Repeats, Route, Rule
from bot.policy.simple_conditions import SIGNS, UP_TO, Comparison, field_of, read_condition
from bot.times import DAY, HOUR

MOST_NAMED = 5  # of a route's reviewers

_AMOUNT = "amount"  # the field that needs no naming: "Refunds up to 100"
_BOUNDS = {UP_TO: "up to", "<=": "of at most", "<": "under", ">=": "of at least", ">": "over"}
_PERIODS: dict[float, str] = {60: "a minute", HOUR: "an hour", DAY: "a day", 7 * DAY: "a week"}
_PLURAL_TAKES_S = re.compile("[a-z]+(?<![sxz])(?<![cs]h)(?<![^aeiou]y)")


def sentence(policy: Policy, rule: Rule) -> str:
    """Such as "Refunds up to 100 run without asking, up to 2,000 a day."."""
    subject = _subject(rule) if rule.enabled else f"(Switched off) {_subject(rule)}"
    route = rule.route or policy.default_route
    is_open = route and policy.routes[route].enabled
    if rule.then not in ("allow", "deny") and not is_open:
        return f"{subject} are denied, because {route} is switched off."
    share = "each" if rule.sample == 1 else f"{rule.sample * 100:g}% of them"
    outcome = {
        "allow": "run without asking",
        "deny": f"are denied ({rule.reason.rstrip('.')})" if rule.reason else "are denied",
        "notify": f"run, and {route} is told",
        "review": f"run, and {route} checks {share} afterwards",
        "ask": f"wait for {route}",
    }[rule.then]
    text = f"{subject} {outcome}"
    if rule.limits:
        past = f"{route} is asked" if is_open else "they are denied"
        limits = " and ".join(limit_words(limit, in_rule=True) for limit in rule.limits)
        text += f", up to {limits}. Past that, {past}"
    return f"{text}. {describe_repeats(rule.repeats)}" if rule.repeats else f"{text}."


def otherwise(policy: Policy) -> str:
    """What becomes of a request that no rule matches."""
    route = policy.default_route
    if not route:
        return "Anything else is denied."
    if not policy.routes[route].enabled:
        return f"Anything else is denied, because {route} is switched off."
    return f"Anything else waits for {route}."


def _subject(rule: Rule) -> str:
    """The requests that a rule matches, such as "Refunds by shop up to 50 where country is DE"."""
    if rule.action == "*":
        subject = "All actions"
    elif _PLURAL_TAKES_S.fullmatch(rule.action):
        subject = f"{rule.action.capitalize()}s"
    else:
        subject = f"Requests for {rule.action}"
    if rule.agent != "*":
        subject += f" by {rule.agent}"
    if not rule.when:
        return subject
    comparisons = read_condition(rule.when)
    if comparisons is None:
        return f"{subject} where {on_one_line(rule.when)}"
    bounds, clauses = [], []
    for each in comparisons:
        if each.field == _AMOUNT and each.sign in _BOUNDS:
            bounds.append(f"{_BOUNDS[each.sign]} {_value(each)}")
        else:
            clauses.append(f"{each.field} {SIGNS[each.sign]} {_value(each)}")
    if bounds:
        subject += f" {' and '.join(bounds)}"
    return f"{subject} where {' and '.join(clauses)}" if clauses else subject


def _value(comparison: Comparison) -> str:
    text = comparison.value
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        return f"{Decimal(text):,f}"
    # Without quotes, the value "not paid" would read as the opposite comparison.
    return f'"{text}"' if " " in text and not text.startswith('"') else text


def limit_words(limit: Limit, in_rule: bool = False) -> str:
    """Such as "3 requests a day for each customer", alone or as part of its rule's sentence."""
    words = [f"{limit.max:,f}"]
    if not limit.sum:
        requests = "request" if limit.max == 1 else "requests"
        words.append("of them" if in_rule else requests)
    elif in_rule or not limit.name:  # the rules that share a name may each add up another field
        field = field_of(on_one_line(limit.sum))
        if field != _AMOUNT:
            words.append(f"of {field}")
    words.append(_PERIODS.get(limit.per) or f"in {duration(limit.per)}")
    if limit.by:
        words.append(f"for each {field_of(on_one_line(limit.by))}")
    if in_rule and limit.name:
        words.append(f"(shared as {limit.name})")
    return " ".join(words)


def describe_repeats(repeats: Repeats) -> str:
    same = "They must have the same arguments."
    if repeats.vary:
        *others, last = repeats.vary
        names = f"{', '.join(others)} and {last}" if others else last
        same = f"They must meet the same rule, and may differ only in {names}."
    return (
        f"“Approve for this run” also allows up to {repeats.max:,} more like it in the same run, "
        f"for {duration(repeats.duration)}. {same}"
    )


def describe_route(route: Route) -> str:
    """Who must approve, where, and what silence means."""
    if not route.enabled:
        return "Disabled: what is sent here is denied."
    sentences = [f"Needs {_approvers(route)}."]
    if route.reviewers_from:
        named = on_one_line(route.reviewers_from)
        sentences.append(f"Only those whom {named} names are asked, if they are enough.")
    if route.hours:
        outside = f"{route.after_hours} is asked" if route.after_hours else "the timeout stops"
        sentences.append(f"Outside {route.hours}, {outside}.")
    if route.next:
        sentences.append(f"Then {route.next} must approve too.")
    if not route.veto:
        sentences.append("One rejection does not end it.")
    if route.allow_self_approval:
        sentences.append("The requester may vote.")
    if route.agent_may_choose:
        sentences.append("The agent may choose other reviewers or another channel.")
    if route.page:
        sentences.append("It pages through PagerDuty.")
    silence = {
        "block": "expires",
        "approve": "is approved",
        "escalate": f"escalates to {route.escalate_to}",
    }[route.on_timeout]
    sentences.append(f"After {duration(route.timeout)} without a decision, it {silence}.")
    return " ".join(sentences)


def _approvers(route: Route) -> str:
    """Such as "2 of ana@example.com, @finance, in #refunds"."""
    if route.reviewers == (ANYONE,):
        members = "any member" if route.quorum in ("any", 1) else f"{route.quorum} members"
        return f"{members} of {route.channel}"
    people = ", ".join(route.reviewers[:MOST_NAMED])
    if len(route.reviewers) > MOST_NAMED:
        people += f" and {len(route.reviewers) - MOST_NAMED:,} more"
    if len(route.reviewers) > 1 or people.startswith("@"):
        quorum = {"any": "one", "majority": "a majority"}.get(str(route.quorum), route.quorum)
        people = f"{quorum} of {people}"
    return f"{people}, in {route.channel}" if route.channel else f"{people}, by DM"


def duration(seconds: float) -> str:
    """Such as "1 hour 30 minutes"."""
    days, seconds = divmod(seconds, DAY)
    hours, seconds = divmod(seconds, HOUR)
    minutes, seconds = divmod(seconds, 60)
    counts = {"day": days, "hour": hours, "minute": minutes, "second": seconds}
    return " ".join(
        f"{count:g} {unit}{'' if count == 1 else 's'}" for unit, count in counts.items() if count
    )
