"""A policy as people write it: harmless variants load the same, and slips are named."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.policy.loading import (
    PolicyError,
    check_policy,
    load_policy,
    parse_policy,
)
from bot.policy.model import Route, Rule
from tests.bot.policy.samples import POLICY, edited

FINANCE = ("ana@example.com", "U024BE7LH", "@finance-team")
LEE = "reviewers: [lee@example.com]"
SELF = "allow_self_approval: false"
SMALL = "args.amount <= 50"


def faults(text):
    with pytest.raises(PolicyError) as caught:
        parse_policy(text)
    return caught.value.faults


def test_the_policy_holds_what_the_file_says():
    policy = parse_policy(POLICY + "admins: [role:finance, Ana@example.com]\naudit_channel: Audit")
    assert policy.routes == {
        "support": Route("support", ("anyone",), "#approvals"),
        "large-refunds": Route(
            "large-refunds",
            FINANCE,
            "#finance",
            quorum=2,
            require_reason="always",
            timeout=1800,
            remind=600,
            on_timeout="escalate",
            escalate_to="managers",
        ),
        "managers": Route("managers", ("lee@example.com",), quorum="majority", veto=False),
    }
    assert policy.rules[0] == Rule("rule 1", "refund", when=SMALL, then="allow")
    assert (policy.admins, policy.audit_channel) == (FINANCE, "#audit")


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("veto: yes", "veto", True),
        ("editable: []", "editable", ()),
        ("editable: Amount", "editable", ("Amount",)),
        ("show: [no, on, 007]", "show", ("no", "on", "007")),
        ("description: no", "description", "no"),
        ("delegates: role:finance", "delegates", FINANCE),
        ("page: PAGERDUTY_KEY", "page", "PAGERDUTY_KEY"),
        ("valid_for: 3 days", "valid_for", 259200),
        ("on_timeout: block\n    escalate_to: support", "escalate_to", "support"),
        ("channel: C024BE91L", "channel", "C024BE91L"),
        ("channel: null", "channel", None),
    ],
)
def test_a_key_decides_how_its_value_is_read(line, key, value):
    assert getattr(parse_policy(edited(SELF, line)).routes["managers"], key) == value


SAME = {
    "bom": "\ufeff" + POLICY,
    "crlf": POLICY.replace("\n", "\r\n"),
    "cr": POLICY.replace("\n", "\r"),
    "comments and markers": "# Ours\n---\n" + POLICY.replace("\n", "  # note\n\n") + "...\n",
    "a last marker": POLICY + "---\n",
    "tab after colon": edited("quorum: 2", "quorum:\t2"),
    "word case": edited("quorum: majority", "Quorum: Majority"),
    "effect case": edited("then: allow", "then: ALLOW"),
    "anyone case": edited("reviewers: anyone", "reviewers: [Anyone]"),
    "e-mail case": edited("ana@example.com", "Ana@Example.com"),
    "id case": edited("U024BE7LH", "u024be7lh"),
    "group case": edited("@finance-team", "@Finance-Team"),
    "route case": edited("escalate_to: managers", "escalate_to: Managers"),
    "channel without #": edited('"#finance"', "Finance"),
    "quoted number": edited("quorum: 2", 'quorum: "2"'),
    "spelt duration": edited("30m", "30 minutes"),
    "other unit": edited("30m", "0.5H"),
    "one reviewer": edited(LEE, "reviewers: lee@example.com"),
    "named twice": edited(LEE, "reviewers: [lee@example.com, LEE@example.com]"),
    "space in role": edited("role:finance", "role: Finance"),
    "order of people": edited("ana@example.com, U024BE7LH", "U024BE7LH, ana@example.com"),
    "old boolean": edited(SELF, "allow_self_approval: Off"),
    "default left out": edited(SELF, ""),
    "pasted space": edited(SMALL, "args.amount\xa0<= 50"),
    "condition spacing": edited(SMALL, ">\n      args.amount\n      <=50"),
    "anchor": POLICY.replace(": refund", ": &a refund", 1).replace(": refund", ": *a"),
    "merge": edited(LEE, "<<: {quorum: all, reviewers: lee@example.com}"),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_harmless_variant_loads_the_same(variant, tmp_path):
    (tmp_path / "p.yml").write_bytes(SAME[variant].encode())
    assert load_policy(tmp_path / "p.yml").version == parse_policy(POLICY).version


def test_each_change_of_meaning_changes_the_version():
    changes = [("<= 50", "<= 51"), ("30m", "31m"), ("lee@", "lea@"), ("then: allow", "then: deny")]
    texts = [POLICY, POLICY + "admins: U01", *(edited(*change) for change in changes)]
    assert len({parse_policy(text).version for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ('"#finance"', "#finance", 8, 'put it in quotes, as "#finance"'),
        ('"#finance"', "“#finance”", 8, "is not a channel"),
        ('"#finance"', "[a, b]", 8, "takes one value"),
        ('"@finance-team"', "@finance-team", 2, "put the user group in quotes"),
        ('"@finance-team"', '"@here"', 2, "not a user group"),
        ('"@finance-team"', "role:finance", 2, "cannot hold a role"),
        ("30m", "1:30", 12, "give each number a unit"),
        ("30m", "30", 12, "give each number a unit"),
        ("30m", "1h30", 12, "give each number a unit"),
        ("30m", "-5m", 12, "above zero"),
        ("30m", "", 12, "has no value"),
        ("remind: 10m", "remind: 30m", 13, "shorter than the timeout, 30 minutes"),
        ("quorum: 2", "qourum: 2", 10, "did you mean quorum?"),
        ("quorum: 2", "quorum: 0", 10, "not a quorum"),
        ("quorum: 2", "quorum: yes", 10, "not a quorum"),
        ("quorum: 2", "quorum: 1.5", 10, "not a quorum"),
        ("quorum: 2", "quorum:2", 10, "space after the colon"),
        ("quorum: 2", "quorum: 2\n    Quorum: 1", 11, "duplicate key 'Quorum', also on line 10"),
        ("    quorum: 2", "\tquorum: 2", 10, "tab"),
        ("quorum: 2", "quorum: 2\x00", 10, "control character"),
        ("quorum: 2", "then: allow", 10, "belongs in a rule"),
        ("quorum: majority", "quorum: 2", 18, "reviewers number 1"),
        ("require_reason: always", "require_reason: no", 11, "use one of always, reject, never"),
        ("role:finance", "role:finanse", 9, "did you mean finance?"),
        ("role:finance", "finance", 9, "write role:finance"),
        (LEE, "reviewers: []", 17, "the list is empty"),
        (LEE, "reviewers:", 17, "has no value"),
        (LEE, "", 16, "reviewers: is missing"),
        (LEE, "reviewers: Lee", 17, "names nobody"),
        (LEE, "reviewers: a@example.com, b@example.com", 17, "as a list"),
        (LEE, "reviewers: [anyone, lee@example.com]", 17, "stand alone"),
        ('channel: "#approvals"', "quorum: 2", 6, "add `channel`"),
        ("reviewers: anyone", "reviewers: anyone\n    quorum: all", 7, "cannot go with anyone"),
        (SELF, "allow_self_approval: maybe", 19, "neither true nor false"),
        (SELF, "delegates: anyone", 19, "stand alone"),
        (SELF, "editable: false", 19, "[] for none"),
        (SELF, "next: managers", 19, "managers -> managers"),
        (SELF, "next: large-refunds", 15, "large-refunds -> managers -> large-refunds"),
        ("on_timeout: escalate", "", 15, "add `on_timeout: escalate`"),
        ("escalate_to: managers", "", 14, "add `escalate_to`"),
        ("escalate_to: managers", "escalate_to: manager", 15, "did you mean managers?"),
        (SMALL, "arg.amount <= 50", 22, "did you mean args?"),
        (SMALL, "amount <= 50", 22, "write args.amount"),
        (SMALL, "args.safe == True", 22, "did you mean true?"),
        (SMALL, "args.id.startswith('a')", 22, "did you mean startsWith?"),
        (SMALL, "args.id.matches('(')", 22, "RE2"),
        (SMALL, "args.a > 1 and args.b > 1", 22, "write `&&`"),
        (SMALL, "args.größe > 1", 22, "must stand in quotes"),
        ('channel: "#approvals"', 'channel:\xa0"#approvals"', 5, "non-breaking space"),
        ("roles:", "```yaml\nroles:", 1, "Markdown fence"),
        (SMALL, "args.amount = 50", 22, "write `==`"),
        (SMALL, "args.amount <=", 22, "not valid CEL"),
        (SMALL, "risk_score", 22, "not true or false"),
        (SMALL, "risk_score == 'high'", 22, "compares a number with text"),
        (SMALL, "", 22, "has no value"),
        (SMALL, "! args.risky", 22, "single quotes"),
        (SMALL, "!has(args.force)", 22, "single quotes"),
        (SMALL, '"a" in args.tags', 22, "single quotes"),
        ("when: " + SMALL, "wehn: " + SMALL, 22, "did you mean when?"),
        ("then: allow", "then: approve", 23, "is not a choice"),
        ("then: allow", "agent: *", 23, 'in quotes, as "*"'),
        ("then: allow", "agent: *-bot", 23, "in quotes"),
        ("then: allow", "agent: “ops”", 23, "curly quote"),
        ("then: allow", "agent: ops|billing", 23, "a rule for each name"),
        ("then: allow", "sample: 0.5", 23, "`then: review` only"),
        ("then: allow", "sample: 5", 23, "from 0 to 1"),
        ("then: allow", "then: allow\n    route: support", 24, "involves nobody"),
        ("then: allow", "name: rule 2", 24, "rule 1 has the same name"),
        ("route: large-refunds\ndefault_route: support", "", 24, "nowhere to send"),
        ("default_route: support", "default_route: suport", 27, "did you mean support?"),
        ("default_route: support", "default_route: support\n---\nrules: []", 29, "second document"),
    ],
)
def test_a_slip_is_named_with_its_line_and_remedy(old, new, line, says):
    [fault] = faults(edited(old, new))
    assert str(fault).startswith(f"signoff.yml:{line}: ")
    assert says in fault.message


def test_every_fault_is_reported_at_once():
    text = edited("30m", "30").replace("majority", "3").replace("args.amount >", "amount >")
    assert [fault.line for fault in faults(text + "admin: U01")] == [12, 18, 25, 28]


@pytest.mark.parametrize("key", ["R0123456789ABCDEF0123456789ABCDE", "0123456789abcdef" * 2])
def test_a_routing_key_in_place_of_its_variable_is_refused_and_not_repeated(key):
    [fault] = faults(edited(SELF, f"page: {key}"))
    assert "environment variable" in fault.message
    assert key not in fault.message


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        pytest.param(b"", "is empty", id="empty"),
        pytest.param(b"# nothing yet\n", "is empty", id="comment"),
        pytest.param(b"- action: refund", "is not a policy", id="list"),
        pytest.param(b"rules:\n  action: refund", "wrong shape", id="no dash"),
        pytest.param(b"rules: [refund]", "needs keys", id="no keys"),
        pytest.param(POLICY.encode("utf-16"), "save the file as UTF-8", id="utf-16"),
        pytest.param(b"#" * 2**20 + b"\n", "larger than 1 MiB", id="huge"),
        pytest.param(b"rules: " + b"[" * 100_000, "levels deep|nesting depth", id="deep"),
        pytest.param(b"rules: " + b"[" * 20 + b"]" * 20, "levels deep", id="nested"),
        pytest.param(BOMB.encode(), "aliases included", id="alias bomb"),
        pytest.param(b"rules: &a [*a]", "no anchor", id="alias loop"),
        pytest.param(b"rules: !!python/name:os.getcwd", "as a tag", id="tag"),
        pytest.param(b"rules:\n" + b"- x: 1\n" * 20_000, "mend these first", id="many faults"),
    ],
)
def test_a_file_that_is_no_policy_gets_a_short_refusal(content, says, tmp_path):
    (tmp_path / "p.yml").write_bytes(content)
    with pytest.raises(PolicyError, match=says) as caught:
        load_policy(tmp_path / "p.yml")
    assert len(caught.value.faults) <= 51


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.integers(0, len(POLICY)),
    st.integers(0, 30),
    st.lists(
        st.sampled_from([*"\n\t :-#@&*!|>'\"[]{},?%é\ud800", "null", "<<", "\n  "]), max_size=4
    ),
)
def test_damage_gives_a_policy_or_a_fault_with_a_line(at, cut, junk):
    text = POLICY[:at] + "".join(junk) + POLICY[at + cut :]
    try:
        named = parse_policy(text).version
    except PolicyError as error:
        named = all(fault.line for fault in error.faults)
    assert named


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (POLICY, []),
        (edited("default_route: support", ""), [(4, "unused")]),
        (edited(SELF, "enabled: false"), [(7, "disabled")]),
        (edited(f"    when: {SMALL}\n", ""), [(23, "takes every approval")]),
        ("rules:\n- {action: db.*, then: deny}\n- {action: db.x, then: deny}", [(3, "request")]),
        ("rules: []", [(1, "every request is denied")]),
        (
            "routes:\n a: {reviewers: U01, next: b}\n b: {reviewers: U01}\ndefault_route: a",
            [(2, "nobody votes twice")],
        ),
    ],
    ids=["none", "unused", "disabled", "hidden", "hidden by glob", "all denied", "same people"],
)
def test_an_oddity_is_only_a_warning(text, expected, tmp_path):
    (tmp_path / "p.yml").write_text(text)
    warnings = check_policy(tmp_path / "p.yml").warnings
    for warning, (line, says) in zip(warnings, expected, strict=True):
        assert warning.line == line
        assert says in warning.message
