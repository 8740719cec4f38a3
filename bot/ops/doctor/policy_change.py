"""What `doctor` would find in the routes and roles that a form changes. Old names are let be."""

from bot.ops.doctor.slack_names import Names
from bot.policy.changes.document import names_in
from bot.policy.names import normalise_person
from bot.services.policy.changes import Proposal
from bot.slack.api import SlackApi
from bot.slack.directory import Directory


async def name_faults(slack: SlackApi, directory: Directory, proposal: Proposal) -> dict[str, str]:
    old, new = proposal.current.policy, proposal.result.policy
    doctor = Names(slack, new, directory)
    errors: dict[str, str] = {}
    for edit in proposal.change.edits:
        if edit.kind == "role" and edit.after:
            members = map(normalise_person, names_in(edit.after.written))
            known = old.roles.get(edit.part.name, ())
            errors |= await doctor.faults_of([name for name in members if name not in known])
    for name, route in new.routes.items():
        if route.enabled and route != (before := old.routes.get(name)):
            errors |= await doctor.faults_of_route(route, before)
    return errors
