"""A rule's form: its inputs, and the rule that its answers make."""

from bot.forms import FormError
from bot.policy.changes.document import Written
from bot.policy.engine import APPROVING
from bot.policy.loading.faults import Place
from bot.policy.model import Policy
from bot.policy.simple_conditions import (
    SIGNS,
    Comparison,
    field_of,
    is_field,
    path_of,
    read_condition,
    to_cel,
)
from bot.slack.blocks import DIVIDER, Block, header
from bot.slack.views.policy.fields import Answers, menu, put, text

_EFFECTS = {
    "ask": "Wait for people to decide",
    "allow": "Run without asking",
    "notify": "Run, and tell people",
    "review": "Run, and have people check afterwards",
    "deny": "Deny",
}
_MOST_ROWS = 4
_LIMIT_KEYS = ("max", "sum", "per")


def inputs(rule: Written, policy: Policy) -> list[Block]:
    routes = {name: name for name in policy.routes}
    usual = f" If empty: {policy.default_route}." if policy.default_route else ""
    effect = rule.get("then", "ask").lower()
    blocks = [
        text("name", "Name", rule.get("name"), required=not rule or "name" in rule),
        text("action", "Action", rule.get("action"), "Such as refund or read_*. If empty: all."),
        text("agent", "Agent", rule.get("agent"), "If empty: all."),
        header("Only when"),
        *_condition(rule.get("when", "")),
        header("Then"),
        menu("then", "What happens", _EFFECTS, effect, required=True),
        menu("route", "Route", routes, rule.get("route"), f"Who is asked or told.{usual}"),
    ]
    if effect == "review":
        hint = "Such as 5%. If empty: all."
        blocks.append(text("sample", "Share to check", rule.get("sample"), hint))
    if effect == "deny":
        blocks.append(text("reason", "What the agent is told", rule.get("reason")))
    blocks.append(header("Limits on what runs unasked"))
    limits: list[Written] = rule.get("limits") or []
    for at, limit in enumerate([*limits, {}][:_MOST_ROWS]):
        blocks += _limit(at, limit)
    return [*blocks, DIVIDER]


def _condition(when: str) -> list[Block]:
    found = read_condition(when) or []
    if len(found) > _MOST_ROWS:
        found = []
    blocks = []
    for at, each in enumerate(found or [Comparison("", "", "")]):
        hint = "" if at else "An argument such as amount, or confidence or risk_score."
        blocks += [
            text(f"field{at}", _nth("Field", at), each.field, hint),
            menu(f"sign{at}", _nth("Comparison", at), SIGNS, each.sign),
            text(f"value{at}", _nth("Value", at), each.value),
        ]
    hint = "For what a comparison cannot say. If you give both, both must hold."
    return [*blocks, text("when", "Condition in CEL", "" if found else when, hint)]


def _limit(at: int, limit: Written) -> list[Block]:
    name = _nth("Limit", at)
    most = "Such as 2000. Past it, the route is asked."
    if limit.get("by"):
        most += f" It counts apart for each {field_of(limit['by'])}."
    if limit.get("name"):
        most += f" Every rule with the limit {limit['name']} shares it."
    added = "A field such as amount. If empty, it counts requests."
    return [
        text(f"max{at}", name, limit.get("max"), most),
        text(f"sum{at}", f"{name} adds up", field_of(limit.get("sum", "")), added),
        text(f"per{at}", f"{name} period", limit.get("per"), "Such as 1 day or 2 hours."),
    ]


def _nth(label: str, at: int) -> str:
    return f"{label} {at + 1}" if at else label


def fill(rule: Written, answers: Answers, others: list[Written]) -> None:
    """Raises FormError. `others` are the rules that may share a limit with this one."""
    answers.copy_to(rule, "name", "action", "agent", "then", "route", "sample", "reason")
    rows = [at for at in range(_MOST_ROWS) if f"field{at}" in answers.names]
    if answers.altered("when", *(f"{key}{at}" for at in rows for key in Comparison._fields)):
        put(rule, "when", _when(answers, rows, rule.get("when", "")))
    limits: list[Written] = rule.get("limits") or []
    edited = [_filled(limit, at, answers, others) for at, limit in enumerate([*limits, {}])]
    put(rule, "limits", list(filter(None, edited)))
    if answers.altered("then"):  # these keys belong to the effect that it had
        effect = rule["then"]
        stale = {"sample": effect != "review", "repeats": effect != "ask"}
        stale["route"] = effect in ("allow", "deny") and not rule.get("limits")
        stale["limits"] = effect not in APPROVING and edited[:-1] == limits and not edited[-1]
        stale["route"] |= stale["limits"] and effect == "deny"
        for key in (key for key in stale if stale[key] and not answers.altered(key)):
            rule.pop(key, None)


def _when(answers: Answers, rows: list[int], old: str) -> str:
    clauses = []
    for at in rows:
        names = [f"{key}{at}" for key in Comparison._fields]
        comparison = Comparison(*map(answers.text, names))
        if not comparison.field and not comparison.value:
            continue
        if missing := [name for name in names if not answers.text(name)]:
            message = "Give a field, a comparison and a value, or leave field and value empty."
            raise FormError({missing[0]: message})
        if not is_field(comparison.field):
            raise FormError({names[0]: "Name one field, such as amount or order.total."})
        try:
            clauses.append(to_cel(comparison))
        except ValueError as error:
            raise FormError({names[2]: str(error)}) from None
    if cel := answers.text("when") if "when" in answers.names else old:
        # A comment in it would swallow a bracket on the same line.
        bracketed = f"({cel}\n)" if "//" in cel else f"({cel})"
        clauses.append(bracketed if clauses else cel)
    return " && ".join(clauses)


def _filled(limit: Written, at: int, answers: Answers, others: list[Written]) -> Written:
    if not answers.altered(*(f"{key}{at}" for key in _LIMIT_KEYS)):
        return limit
    if not answers.text(f"max{at}") and (limit or not answers.altered(f"sum{at}", f"per{at}")):
        return {}
    limit = dict(limit)
    for key in _LIMIT_KEYS:
        if answers.altered(f"{key}{at}"):
            value = answers.text(f"{key}{at}")
            put(limit, key, path_of(value) if key == "sum" and is_field(value) else value)
    if missing := [key for key in ("max", "per") if key not in limit]:
        raise FormError({f"{missing[0]}{at}": "A limit needs both an amount and a period."})
    for other in (each for rule in others for each in rule.get("limits") or ()):
        if "name" in limit and other.get("name", "").casefold() == limit["name"].casefold():
            other.update(max=limit["max"], per=limit["per"])
    return limit


def input_at(place: Place, answers: Answers) -> str:
    """The input beside which a fault in the rule belongs."""
    key = str(place[0]) if place else "route"
    if key == "limits":
        rows = [at for at in range(_MOST_ROWS) if answers.text(f"max{at}")]
        at = next((row for number, row in enumerate(rows) if place[1:2] == (number,)), 0)
        return f"{place[2] if place[2:] else 'max'}{at}"
    return "field0" if key == "when" and not answers.text("when") else key
