"""The policy that a form, or a plain confirmation, asks for."""

from bot.forms import FormError
from bot.policy.changes.document import SECTIONS, Document, Written, names_in
from bot.policy.changes.file_only import going_back
from bot.policy.changes.model import Part
from bot.policy.loading.faults import Place
from bot.services.policy.changes import PolicyChanges
from bot.services.policy.slack_names import NameService
from bot.slack.views.policy import route_form, rule_form
from bot.slack.views.policy.fields import Answers, put
from bot.slack.views.policy.route_form import Workspace
from bot.slack.views.policy.state import FormState, Target

NO_ANSWERS = ("switch", "delete", "go back")  # these verbs are only confirmed


def part_at(target: Target, document: Document) -> Part | None:
    return None if target.at is None else list(document.parts[target.kind].values())[target.at]


async def confirmed(changes: PolicyChanges, state: FormState, base: Document) -> Written:
    """The draft for one of NO_ANSWERS."""
    target, draft = state.target, base.draft()
    if (part := part_at(target, base)) is None:
        return going_back(base, await changes.version(state.earlier, base))
    section = draft[SECTIONS[target.kind]]
    key = target.at if target.kind == "rule" else part.name
    if target.verb == "delete":
        del section[key]
    else:
        policy = base.policy
        now = policy.rules[target.at or 0] if target.kind == "rule" else policy.routes[part.name]
        put(section[key], "enabled", now.enabled and "false")
    return draft


async def answered(
    names: NameService, state: FormState, base: Document, answers: Answers
) -> tuple[Written, Place]:
    """The draft, and the place in it of the part that the form is about. Raises FormError."""
    target, draft = state.target, base.draft()
    rules = draft["rules"]
    if target.kind == "setting":
        answers.copy_to(draft, "default_route")
        return draft, ()
    if target.kind != "rule":
        return draft, await _with_people(names, target, base, draft, answers)
    is_new = target.at is None or target.verb == "suggestion"
    rule = dict(state.suggested) if is_new else rules.pop(target.at)
    at = len(rules) if target.at is None else target.at
    if answers.altered("place"):
        place = answers.text("place").rstrip(".")
        if not (place.isdecimal() and 1 <= (at := int(place[:9])) <= len(rules) + 1):
            raise FormError({"place": f"Give a whole number from 1 to {len(rules) + 1}."})
        at -= 1
    if target.verb != "move":
        rule_form.fill(rule, answers, rules)
    rules.insert(at, rule)
    return draft, ("rules", at)


async def _with_people(
    names: NameService, target: Target, base: Document, draft: Written, answers: Answers
) -> Place:
    part, section = part_at(target, base), SECTIONS[target.kind]
    name = part.name if part else answers.text("name")
    if not part and (name.casefold() in base.parts[target.kind] or name in ("", "<<")):
        raise FormError({"name": f"Give a name that no other {target.kind} has."})
    picked = [*answers.items("people"), *answers.items("channel")]
    workspace = await workspace_of(names, target, part, picked)
    if target.kind == "route":
        route_form.fill_route(draft[section].setdefault(name, {}), answers, workspace)
    elif not part or answers.altered(*route_form.PEOPLE_INPUTS):
        draft[section][name] = route_form.picked(part and part.written, answers, workspace)
    return section, name


async def workspace_of(
    names: NameService, target: Target, part: Part | None, picked: list[str]
) -> Workspace:
    keys = (
        {} if not part else part.written if target.kind == "route" else {"reviewers": part.written}
    )
    people = list(filter(route_form.is_person, names_in(keys.get("reviewers"))))
    return await names.workspace(people, keys.get("channel"), picked)
