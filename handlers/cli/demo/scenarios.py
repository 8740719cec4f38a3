"""What the demo shows. A visitor reads each step's text, and `--auto` makes its move."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from handlers.cli.demo import agent, code_review


class Ending(NamedTuple):
    verdict: str  # as the server has it
    report: str  # in the agent's words


@dataclass(frozen=True, slots=True)
class Step:
    person: str
    place: str  # a channel's name, "dm" or "home"
    text: str
    click: str | None = None  # a button's label, or a slash command
    form: dict[str, Any] | None = None  # what to submit in the modal that opens


@dataclass(frozen=True, slots=True)
class Scenario:
    title: str
    about: str
    chore: agent.Chore
    steps: list[Step]
    ending: Ending


TOGETHER = "Decide together"
POLICY = "Policy"
FOR_RUN = "Approve for this run"

SCENARIOS = [
    Scenario(
        "Two approvals",
        "A refund over $500 needs two people from finance, each with a reason.",
        agent.large_refund,
        [
            Step(
                "ana",
                "finance",
                "Click Approve, and give a reason.",
                "Approve",
                {"Reason": "The photos are clear."},
            ),
            Step(
                "ben",
                "finance",
                "Approve too, and watch the agent resume.",
                "Approve",
                {"Reason": "The carrier will pay us back."},
            ),
        ],
        Ending("approved by Ana and Ben", "Refunded $850 for order A-1042."),
    ),
    Scenario(
        "Rejection",
        "The agent has misread a customer. It learns why, and what to do instead.",
        agent.close_account,
        [
            Step(
                "sam",
                "support",
                "Click Reject, say why, and pick an alternative.",
                "Reject",
                {"Reason": "They mean the e-mails.", "Do this instead": "Ask what they meant"},
            )
        ],
        Ending(
            "rejected by Sam",
            "Did not run. 'delete_account' was rejected by Sam: They mean the e-mails.\n"
            "Will do instead: Ask what they meant",
        ),
    ),
    Scenario(
        "Escalation",
        "When nobody answers in time, the request goes to Lee, the manager.",
        agent.suspect_order,
        [
            Step("sam", "support", "Leave the card alone for ten seconds."),
            Step("lee", "dm", "Read why it came, and click Approve.", "Approve"),
        ],
        Ending("escalated to managers, approved by Lee", "Stopped the parcel of order A-1101."),
    ),
    Scenario(
        "Editing",
        "The agent is too generous. What runs is what the reviewer approved.",
        agent.generous_credit,
        [Step("sam", "support", "Click Edit, and lower the amount.", "Edit", {"amount": "20"})],
        Ending("edited, approved by Sam", "Gave C-310 $20 of credit."),
    ),
    Scenario(
        "Asking",
        "The amount looks wrong. Ask the agent, and it replies with a new request.",
        agent.questioned_refund,
        [
            Step(
                "sam",
                "support",
                "Click Ask, and write a question.",
                "Ask",
                {"Your question, or what to change": "Why $140, if the boots cost $120?"},
            ),
            Step("sam", "support", "Read the reply on the new card, and Approve.", "Approve"),
        ],
        Ending("approved by Sam; sent back by Sam", "Refunded $120 for order A-1150."),
    ),
    Scenario(
        "Code review",
        "A coding agent's edit shows as a diff, with a link and a screenshot.",
        code_review.shipping_fix,
        [Step("sam", "support", "Read the diff, see the screenshot, and Approve.", "Approve")],
        Ending("approved by Sam", "Changed shop/checkout.py."),
    ),
    Scenario(
        "Allowed by policy",
        "A refund of up to $50 runs at once. Nobody is asked, and the audit log records it.",
        agent.small_refund,
        [],
        Ending("approved by policy", "Refunded $18 for order A-1077."),
    ),
    Scenario(
        "Limits",
        "Policy refunds up to $100 an order by itself. Past that, people decide.",
        agent.many_refunds,
        [
            Step(
                "sam",
                "support",
                "Read which limit it reached, and Reject.",
                "Reject",
                {"Reason": "The order was worth $90."},
            )
        ],
        Ending(
            "approved by policy; rejected by Sam",
            "Did not run. 'refund' was rejected by Sam: The order was worth $90.",
        ),
    ),
    Scenario(
        "Repeats",
        "Four labels need reprinting. One approval covers the agent's whole run.",
        agent.reprints,
        [Step("sam", "support", "Approve for this run, and watch the card count.", FOR_RUN)],
        Ending("approved by Sam; approved by policy", "Reprinted four labels on one approval."),
    ),
    Scenario(
        "Denied by policy",
        "No export of customer data may run, so nobody is asked.",
        agent.export,
        [],
        Ending(
            "rejected by policy",
            "Did not run. 'export_customers' was rejected by policy: "
            "Customer data stays in the shop.",
        ),
    ),
    Scenario(
        "Stages",
        "A new bank account needs support first, then finance. The card masks its number.",
        agent.new_payout_account,
        [
            Step("sam", "support", "Approve shows you the whole number first.", "Approve", {}),
            Step("ana", "finance", "Approve the second stage.", "Approve", {}),
        ],
        Ending("approved by Sam and Ana", "Changed the payout account of S-77."),
    ),
    Scenario(
        "Forwarding",
        "Sam knows this case, and the policy lets Ana pass her decision on.",
        agent.disputed_invoice,
        [
            Step(
                "ana",
                "finance",
                "Click Forward, and hand your seat to Sam.",
                "Forward",
                {"What to do": "Hand my seat to a delegate", "Colleague": "@sam"},
            ),
            Step("sam", "dm", "Approve in Ana's place.", "Approve"),
        ],
        Ending("forwarded, approved by Sam", "Waived invoice INV-204."),
    ),
    Scenario(
        "Feedback",
        "The agent asks an open question, and gets your words back.",
        agent.draft_reply,
        [Step("sam", "support", "Click Answer.", "Answer", {"Answer": "Offer a repair."})],
        Ending("answered by Sam", "Will rewrite the draft. Sam said: Offer a repair."),
    ),
    Scenario(
        "Form",
        "The agent needs facts. Its pydantic model becomes a form, which checks what you type.",
        agent.replacement,
        [
            Step(
                "sam",
                "support",
                "Click Answer. Try 30 days first.",
                "Answer",
                {"Carrier": "Courier", "Days until it ships": "2"},
            )
        ],
        Ending("answered by Sam", "Booked the replacement: Courier, ships on day 2."),
    ),
    Scenario(
        "Inform",
        "The agent tells people something, and waits for nobody.",
        agent.notice,
        [Step("sam", "support", "Read it. There is nothing to decide.")],
        Ending("notified", "Told #support, and went on without waiting."),
    ),
    Scenario(
        "Handoff",
        "The agent gives up a case. One person takes it over.",
        agent.legal_threat,
        [
            Step("lee", "support", "Click Take over.", "Take over"),
            Step("lee", "support", "Click Close, and leave a note.", "Close", {"Note": "Settled."}),
        ],
        Ending("answered by Lee", "Lee closed the case: Settled."),
    ),
    Scenario(
        "Burst",
        f"{agent.VOUCHERS} requests at once fold into a batch. Each still gets its own vote.",
        agent.vouchers,
        [Step("ben", "vouchers", f"Open one, or {TOGETHER} with “All the rest”.", TOGETHER)],
        Ending("approved by Ben", f"Sent {agent.VOUCHERS} of {agent.VOUCHERS} vouchers."),
    ),
    Scenario(
        "Home and /signoff",
        "Everyone has their own queue. Lee, an admin, also sees every route and rule.",
        agent.late_return,
        [
            Step("lee", "dm", "Send /signoff pending, or /signoff help.", "/signoff pending"),
            Step("lee", "home", "Approve it from here.", "Approve"),
        ],
        Ending("approved by Lee", "Sent a return label for order A-0988."),
    ),
    Scenario(
        "A new threshold",
        "Lee raises a threshold in a form. Once Ben approves, the agent's next refund just runs.",
        agent.refund_after_a_change,
        [
            Step(
                "lee",
                "home",
                "Click Policy, then ⋯ and Edit beside “small refunds”. Set Value to 100.",
                POLICY,
                {"Value": "100", "Why this change": "Support approves these anyway."},
            ),
            Step("ben", "finance", "Read what would change, and click Approve.", "Approve"),
        ],
        Ending("approved by policy", "Refunded $80 under the new policy."),
    ),
]
