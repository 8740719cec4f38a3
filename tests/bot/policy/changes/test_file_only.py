"""What Slack may not change, by any way."""

import pytest

from bot.policy.changes.document import Document, document_of
from bot.policy.changes.edits import compare
from bot.registry.policies import Misfit, changed
from tests.behaviour.managing import MANAGED

FILE = Document(MANAGED.replace("owners: {reviewers: cy@example.com}", "owners: *open"))


def change(path, value):
    draft = holder = FILE.draft()
    for key in path[:-1]:
        holder = holder[key]
    if value is None:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return changed(FILE, compare(FILE, document_of(draft)))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["admins"], ["sam@example.com"]),
        (["policy_route"], "support"),
        (["policy_route"], None),
        (["audit_channel"], "#mine"),
        (["link_hosts"], ["example.com"]),
        (["roles", "leads"], ["sam@example.com"]),
        (["roles", "board"], ["sam@example.com"]),
        (["routes", "changes", "allow_self_approval"], "true"),
        (["routes", "owners", "enabled"], "false"),
        (["routes", "night", "page"], "OTHER_KEY"),
        (["routes", "night", "page"], None),
        (["routes", "new"], {"reviewers": "U1", "page": "NIGHT_KEY"}),
    ],
)
def test_it_belongs_to_the_file(path, value):
    with pytest.raises(Misfit, match="Only the policy file"):
        change(path, value)


def test_a_change_to_an_anchor_does_not_reach_the_route_that_copies_it():
    routes = change(["routes", "support", "channel"], "#mine").policy.routes
    assert (routes["support"].channel, routes["owners"].channel) == ("#mine", "#approvals")
