"""Rules and routes in plain words. The result is plain text: escape it before it goes to Slack."""

from bot.policy.model import ANYONE, Limit, Policy, Repeats, Route, Rule

MOST_NAMED = 5


def describe_rule(policy: Policy, rule: Rule) -> str:
    """Such as "refund, when args.amount <= 50: runs without asking."."""
    subject = "Any action" if rule.action == "*" else rule.action
    if rule.agent != "*":
        subject += f" by {rule.agent}"
    if rule.when:
        subject += f", when {_one_line(rule.when)}"
    route = rule.route or policy.default_route or ""
    share = "it" if rule.sample == 1 else f"{rule.sample * 100:g}% of them"
    outcome = {
        "allow": "runs without asking",
        "deny": f"is denied ({rule.reason.rstrip('.')})" if rule.reason else "is denied",
        "notify": f"runs, and route {route} is told",
        "review": f"runs, and route {route} judges {share} afterwards",
        "ask": f"waits for route {route}",
    }[rule.then]
    if rule.then not in ("allow", "deny") and not policy.routes[route].enabled:
        outcome = f"is denied, because route {route} is disabled"
    sentences = [f"{'' if rule.enabled else '(Disabled) '}{subject}: {outcome}."]
    if rule.limits:
        past = (
            f"route {route} is asked" if route and policy.routes[route].enabled else "it is denied"
        )
        limits = "; ".join(map(describe_limit, rule.limits))
        sentences.append(f"At most {limits}. Past that, {past}.")
    if rule.repeats:
        sentences.append(describe_repeats(rule.repeats))
    return " ".join(sentences)


def describe_limit(limit: Limit) -> str:
    """Such as "2,000 of args.amount in 1 day (payouts)"."""
    what = f"of {_one_line(limit.sum)}" if limit.sum else f"request{'' if limit.max == 1 else 's'}"
    words = f"{limit.max:,f} {what} in {duration(limit.per)}"
    if limit.by:
        words += f" for each {_one_line(limit.by)}"
    return f"{words} ({limit.name})" if limit.name else words


def describe_repeats(repeats: Repeats) -> str:
    *others, last = repeats.vary or ("",)
    names = f"{', '.join(others)} and {last}" if others else last
    same = (
        f"They must meet the same rule, and may differ only in {names}."
        if names
        else "They must have the same arguments."
    )
    return (
        f"“Approve for this run” also allows up to {repeats.max:,} more like it in the same run, "
        f"for {duration(repeats.duration)}. {same}"
    )


def describe_route(route: Route) -> str:
    """Who must approve, where, and what silence means."""
    if not route.enabled:
        return "Disabled: what is sent here is denied."
    if route.reviewers == (ANYONE,):
        count = "any member" if route.quorum in ("any", 1) else f"{route.quorum} members"
        needs = f"{count} of {route.channel}"
    else:
        needs = ", ".join(route.reviewers[:MOST_NAMED])
        if len(route.reviewers) > MOST_NAMED:
            needs += f" and {len(route.reviewers) - MOST_NAMED:,} more"
        if len(route.reviewers) > 1 or needs.startswith("@"):
            count = {"any": "one", "majority": "a majority"}.get(str(route.quorum), "")
            needs = f"{count or route.quorum} of {needs}"
        needs += f", in {route.channel}" if route.channel else ", by DM"
    silence = {
        "block": "expires",
        "approve": "is approved",
        "escalate": f"escalates to {route.escalate_to}",
    }[route.on_timeout]
    sentences = [f"Needs {needs}."]
    if route.reviewers_from:
        named = _one_line(route.reviewers_from)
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
    sentences.append(f"After {duration(route.timeout)} without a decision, it {silence}.")
    return " ".join(sentences)


def _one_line(expression: str) -> str:
    return " ".join(expression.split())


def duration(seconds: float) -> str:
    parts = []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, seconds = divmod(seconds, size) if size > 1 else (seconds, 0)
        if count:
            parts.append(f"{count:g} {unit}{'' if count == 1 else 's'}")
    return " ".join(parts)
