"""`signoff policy check`, `explain` and `schema`."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from handlers.cli import app
from tests.bot.policy.samples import FULL, POLICY, edited

pytestmark = pytest.mark.usefixtures("folder")


def signoff(*words, **options):
    return CliRunner().invoke(app, words, catch_exceptions=False, **options)


def test_explain_shows_limits_repeats_owners_and_the_true_deadline():
    Path("signoff.yml").write_text(FULL + "default_route: finance")

    def explained(action, args, *more):
        return signoff("policy", "explain", action, "--args", json.dumps(args), *more).stdout

    refund = {"amount": 12.5, "customer": "acme"}
    assert explained("refund", refund).endswith(
        "Limit: 2,000 a day (payouts). This request takes 12.5.\n"
        "Limit: 3 requests a day for each customer. This request takes 1.\n"
        "Past a limit: ask finance.\n"
    )
    limits = json.loads(explained("refund", refund, "--json"))["limits"]
    assert [(each["max"], each["amount"]) for each in limits] == [("2000", "12.5"), ("3", "1")]
    assert "up to 30 more" in explained("Bash", {"command": "pytest"})
    assert explained(
        "pay", {"owner": "Ana@example.com"}, "--now", "2027-01-08T17:30+01:00"
    ).endswith("Deadline: 2027-01-11 08:30 UTC.\nOwners: ana@example.com.\n")
    assert "After hours: on-call." in explained("pay", {}, "--now", "2027-01-09T12:00Z")
    assert signoff("policy", "explain", "pay", "--now", "2027-01-09T12:00").exit_code == 1


def test_check_passes_a_policy_with_warnings(monkeypatch):
    monkeypatch.setenv("SIGNOFF_POLICY", "ours.yml")
    Path("ours.yml").write_text(edited("default_route: support", ""))
    result = signoff("policy", "check")
    assert result.exit_code == 0
    assert "warning: ours.yml:4: routes.support: is unused" in result.stdout
    assert json.loads(signoff("policy", "check", "--json").stdout)["warnings"][0]["line"] == 4


def test_check_fails_with_file_line_and_remedy():
    Path("p.yml").write_text(edited("quorum: 2", "qourum: 2"))
    message = "routes.large-refunds.qourum: unknown key: did you mean quorum?"
    plain, data = (signoff("policy", "check", "p.yml", *flag) for flag in ([], ["--json"]))
    assert (plain.exit_code, plain.stderr) == (1, f"p.yml:10: {message}\n")
    assert data.exit_code == 1
    assert json.loads(data.stdout)["errors"] == [{"file": "p.yml", "line": 10, "message": message}]


def test_explain_traces_a_request_from_options_or_from_a_body():
    Path("signoff.yml").write_text(POLICY)
    plain = signoff("policy", "explain", "refund", "--args", '{"amount": 850}')
    assert plain.exit_code == 0
    assert re.search(r"rule 1 +skipped +args.amount <= 50 is false", plain.stdout)
    assert "Route: large-refunds. Needs 2 of" in plain.stdout
    body = '{"action": "refund", "args": {"amount": 5}}'
    data = json.loads(signoff("policy", "explain", "--request", "-", "--json", input=body).stdout)
    assert (data["effect"], data["rule"]) == ("allow", "rule 1")
    assert [step["result"] for step in data["steps"]] == ["matched", "not reached"]


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["refund"], 'the request has no "amount"'),
        ([], "Name an action"),
        (["refund", "--args", "{amount: 5}"], "--args is not a JSON object"),
        (["refund", "--confidence", "7"], "confidence:"),
        (["--request", "none.json"], "cannot be read"),
        (["refund", "--policy", "none.yml"], "no such file"),
    ],
)
def test_explain_exits_1_on_a_fault(words, says):
    Path("signoff.yml").write_text(POLICY)
    result = signoff("policy", "explain", *words)
    assert result.exit_code == 1
    assert says in result.output
