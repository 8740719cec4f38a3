"""What `policy pull` does to the text of a file."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.policy.changes.document import Document, document_of
from bot.policy.changes.edits import apply, compare, missing_from
from bot.policy.changes.file_rewriting import rewritten
from bot.policy.changes.yaml_lines import comments

FILE = """\
# Our policy, für alle 🙂
Routes:   # who decides
  # The usual way
  support: &usual
    channel: "#approvals"   # keep the quotes
    reviewers: anyone

  # Like support, but slower
  slow:
    <<: *usual
    timeout: 4h  # a morning
  finance: {reviewers: [ana@example.com]}  # by DM

rules:  # the first match wins
  # Cheap enough
  - name: small
    action: refund
    when: 'args.amount <= 50'  # agreed in March
    then: allow
    limits: {sum: args.amount, max: 2000, per: 1d}
  # Reading is safe
  - {action: "read_*", then: allow}
  # Never
  - {action: "drop_*", then: deny}

  -
    action: deploy
    when: >
      args.env == "prod"
    route: slow

# The rest
default_route: support
"""


def pulled(text, edit):
    file = Document(text)
    draft = file.draft()
    edit(draft)
    target = document_of(draft)
    result = rewritten(file, target)
    assert Document(result).version == target.version
    assert sorted(comments(result.lstrip("\ufeff"))) == sorted(comments(text.lstrip("\ufeff")))
    return result


def raise_threshold(draft):
    draft["rules"][0]["when"] = "args.amount <= 90"


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_a_new_threshold_changes_nothing_else(text):
    assert pulled(text, raise_threshold) == text.replace("<= 50", "<= 90")


@pytest.mark.parametrize(("usual", "first"), [("\r", "\r"), ("\n", "\r\n"), ("\r\n", "\n")])
def test_a_file_keeps_its_usual_line_end(usual, first):
    text = FILE.replace("\n", usual)
    wanted = text.replace("<= 50", "<= 90")
    assert rewritten(Document(text.replace(usual, first, 1)), Document(wanted)) == wanted


def test_a_limit_keeps_its_line():
    result = pulled(FILE, lambda draft: draft["rules"][0]["limits"][0].update(max="3000"))
    assert result == FILE.replace("2000", "3000")


def test_a_rule_takes_its_comment_along():
    result = pulled(FILE, lambda draft: draft["rules"].insert(0, draft["rules"].pop(2)))
    assert 'wins\n  # Never\n  - {action: "drop_*", then: deny}\n  # Cheap enough\n' in result


def test_a_change_to_an_anchor_does_not_reach_its_aliases():
    result = pulled(FILE, lambda draft: draft["routes"]["support"].update(channel="#other"))
    assert Document(result).policy.routes["slow"].channel == "#approvals"


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        Path("bot/policy/starter.yml").read_text(),
        json.dumps(yaml.safe_load(FILE)),
        yaml.safe_dump(yaml.safe_load(FILE)),
        "routes: {a: {reviewers: U1}}\nrules: []\ndefault_route: a",
    ],
)
def test_new_parts_fit_any_layout(text):
    def add(draft):
        draft["roles"]["no"] = ["ana@example.com", "@ops"]
        draft["routes"]["new: one"] = {"reviewers": ["role:no"], "channel": "#x", "quorum": "2"}
        draft["rules"].append({"name": "1.50", "action": "*", "route": "new: one"})
        del draft["default_route"]
        draft["rules"] = [rule for rule in draft["rules"] if rule.get("action") != "drop_*"]

    pulled(text, add)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 5), unique=True), st.sets(st.integers(0, 5)))
def test_any_change_to_the_rules_is_found_made_and_written(order, switched_off):
    file = Document(FILE)

    def edit(draft):
        rules = [*draft["rules"], {"action": "pay"}, {"name": "new", "action": "ship"}]
        for at in switched_off:
            rules[at]["enabled"] = "false"
        draft["rules"] = [rules[at] for at in order]

    target = Document(pulled(FILE, edit))
    edits = compare(file, target)
    assert apply(edits, file).version == target.version
    assert missing_from(edits, target) == []
    assert bool(missing_from(edits, file)) == (file.version != target.version)
