"""One sample of every message, modal and Home tab that the bot can draw."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from bot.core.eligibility import open_rounds
from bot.core.jobs import NotifyStandIn, Remind
from bot.insights.stats.counting import Stats
from bot.insights.stats.slack import stats_reply
from bot.insights.time_range import Span
from bot.ops.doctor.sample_requests import ANA, BEN, CHANNEL, Samples, make
from bot.slack import agent_controls, notices
from bot.slack.blocks import Block, Message
from bot.slack.cards.batch_message import batch_message
from bot.slack.cards.card import Copy, card, card_message
from bot.slack.views import home, modals, search_results
from bot.slack.views.modal_state import HomeLayout, ModalState, PolicyPlace, Tab
from bot.slack.views.policy import dialogs, page, route_form, rule_form
from bot.slack.views.policy.state import FormState, Target
from storage.queries.outbox import Unposted

_LINK = f"https://example.slack.com/archives/{CHANNEL}/p1700000000000100"


class Sample(NamedTuple):
    name: str
    kind: Literal["blocks", "view"]  # as `blocks.validate` calls it
    content: list[Block] | Block


def samples(now: float) -> Iterator[Sample]:
    made = make(now)
    for name, message in _messages(made):
        yield Sample(name, "blocks", message.blocks)
    for name, view in (*_modals(made), *_policy_modals(made), *_tabs(made)):
        yield Sample(name, "view", view)


def _messages(made: Samples) -> Iterator[tuple[str, Message]]:
    requests, context = made.requests, made.context
    links = {request.id: _LINK for request in requests.values()}
    for name, request in requests.items():
        yield (
            f"card ({name})",
            card_message(request, context, Copy(request.route, True, False, _LINK, links)),
        )
    listed, expired = list(requests.values()), requests["expired"]
    yield "batch message", batch_message(listed[:20], context)
    yield "reminder", notices.reminder(requests["refund"], [BEN], Remind("two"))
    yield "superseded card", notices.superseded(requests["edited"])
    yield "notice of an expiry", notices.unanswered(expired)
    yield "notice of several expiries", notices.many_unanswered([expired, expired])
    yield "notice of a policy change", notices.unanswered(requests["policy change"])
    yield "notice to a stand-in", notices.standing_in(NotifyStandIn(BEN, ANA, context.now), ["one"])
    yield "notice of a faulty policy", notices.file_problem("signoff.yml:3: unknown key")
    yield "audit head", notices.audit_head(f"12:{'0' * 64}")
    yield "/signoff pending", Message("", home.pending_list(home.Inbox(9, listed[:3]), context))
    yield "/signoff find", Message("", search_results.results("refund", listed[:3], context.now))
    yield "warning of a flood", agent_controls.flood_warning("shop", "one", 200)
    yield (
        "summary of notices",
        agent_controls.notice_summary("shop", Counter(tip=90), 0, context.now),
    )
    stats = Stats(Span(context.now - 3600, context.now, context.now))
    for request in listed:
        stats.add(request)
    yield "/signoff stats", Message("", stats_reply(stats))


def _modals(made: Samples) -> Iterator[tuple[str, Block]]:
    requests, context, state = made.requests, made.context, ModalState()
    refund, long = requests["refund"], requests["long"]
    rounds = open_rounds(refund, context)
    yield "Approve", modals.approve(refund, rounds, state)
    yield "Approve, in pages", modals.approve(long, rounds, state)
    yield "Reject", modals.reject(refund, rounds, state)
    yield "Edit", modals.edit(refund, rounds, state)
    yield "Ask", modals.ask(refund, state)
    yield "Forward", modals.forward(requests["escalated"], BEN, state, context)
    yield "Would you approve it?", modals.agree(requests["expired"], state)
    yield "Request", modals.modal("Request", card(refund, context, Copy(private=True)), state)
    yield (
        "Timeline",
        modals.modal(
            "Timeline", search_results.masked_timeline(requests["approved"], context), state
        ),
    )
    yield "private notice", modals.notice("You are not one of this request's reviewers.")
    several = [(refund, rounds), (requests["code"], [])]
    yield "Decide together", modals.together(several, 3, 4, state)
    for name in ("feedback", "information", "taken over"):
        yield f"Answer ({name})", modals.answer(requests[name], state)
    for name in ("code", "long", "edited", "escalated", "approved", "reply"):
        request, texts = requests[name], {0: b"12 passed"}
        turns = [requests["sent back"], request] if request.earlier else [request]
        yield f"Details ({name})", modals.details(request, [refund], turns, texts, ANA, 0, context)


def _policy_modals(made: Samples) -> Iterator[tuple[str, Block]]:
    document, policy = made.document, made.document.policy
    written = document.draft()
    workspace = route_form.Workspace({name: name for name in (ANA, BEN, CHANNEL)}, ["oncall"])
    forms = {
        "New rule": [*rule_form.inputs(written["rules"][1], policy), dialogs.place_input(0, 3)],
        "Edit route": route_form.route_inputs("one", written["routes"]["one"], policy, workspace),
        "Edit role": route_form.role_inputs("finance", written["roles"]["finance"], workspace),
        "Anything else": dialogs.default_route_input(document),
        "Change the policy": dialogs.said(["Rule 1 is switched off."]),
    }
    state = FormState(target=Target(verb="edit", version=document.version))
    for title, blocks in forms.items():
        yield title, dialogs.proposal(title, blocks, state, document)
    yield "Find", dialogs.find("refund", ModalState())
    yield "policy change, being checked", dialogs.checking()
    yield "policy change, sent", dialogs.sent(made.requests["policy change"])


def _tabs(made: Samples) -> Iterator[tuple[str, Block]]:
    requests, context, layout = made.requests, made.context, HomeLayout(opened_at=made.context.now)
    limits = [(limit, Decimal(5)) for limit in context.policy.limits.values()]
    unposted = [Unposted(agent="shop", route="one", cards=40, since=context.now)]
    error, pending = "signoff.yml:3: unknown key", Counter(shop=3, paused=0)
    overview = home.Overview([("two", 3, context.now)], limits, error, pending, unposted)
    context = replace(context, paused=["paused"])
    listed = [requests[name] for name in ("escalated", "refund", "code", "cancelled", "feedback")]
    inbox = home.Inbox(9, listed, 1, [requests["approved"]], overview)
    yield "Home", home.home(inbox, layout, BEN, context)
    yield "Home, empty", home.home(home.Inbox(0, []), layout, BEN, context)
    version = {"version": "0" * 12, "source": "slack", "by": "Ana", "approved_by": ["Ben"]}
    content = page.PolicyPage(
        made.document,
        "signoff.yml:3: unknown key",
        [requests["policy change"]],
        page.Volume({}, {}, renumbered=False),
        ["Allow refunds of up to 50."],
        [version | {"at": context.now}] * (page.ROWS + 1),
    )
    for tab in get_args(Tab):
        yield f"Policy page ({tab})", page.draw(content, layout, PolicyPlace(tab=tab))
