"""What Slack accepts as blocks, and what it makes of their text."""

import pytest

from tests.slack_sim.kit import (
    actions,
    button,
    error,
    field,
    modal,
    mrkdwn,
    options,
    plain,
    refusal,
    rich,
    section,
)


def many(count):
    return options(*map(str, range(count)))


LIMITS = {
    "blocks": (50, lambda n: [{"type": "divider"}] * n),
    "section": (3000, lambda n: [section("x" * n)]),
    "astral section": (1500, lambda n: [section("😀" * n)]),
    "header": (150, lambda n: [{"type": "header", "text": plain("x" * n)}]),
    "field": (2000, lambda n: [{"type": "section", "fields": [mrkdwn("x" * n)]}]),
    "fields": (10, lambda n: [{"type": "section", "fields": [plain("x")] * n}]),
    "context": (10, lambda n: [{"type": "context", "elements": [plain("x")] * n}]),
    "buttons": (25, lambda n: [actions(*(button("x", str(i)) for i in range(n)))]),
    "label": (75, lambda n: [actions(button("x" * n))]),
    "value": (2000, lambda n: [actions(button("x", value="x" * n))]),
    "block id": (255, lambda n: [{"type": "divider", "block_id": "x" * n}]),
    "options": (100, lambda n: [field("A", "static_select", options=many(n))]),
    "radios": (10, lambda n: [field("A", "radio_buttons", options=many(n))]),
    "option": (75, lambda n: [field("A", "checkboxes", options=options("x" * n))]),
    "initial value": (3000, lambda n: [field("A", initial_value="x" * n)]),
}
MALFORMED = {
    "empty text": [section("")],
    "bare section": [{"type": "section"}],
    "unknown block": [{"type": "marquee"}],
    "unknown element": [actions({"type": "slider"})],
    "unknown key": [section("x", colour="red")],
    "null": [actions(button("x", style=None))],
    "mrkdwn header": [{"type": "header", "text": mrkdwn("x")}],
    "twin blocks": [{"type": "divider", "block_id": "a"}] * 2,
    "twin actions": [actions(button("x"), button("y"))],
    "empty rich text": [rich()],
    "empty rich words": [rich({"type": "text", "text": ""})],
    "stray initial": [field("A", "radio_buttons", options=many(2), initial_option=many(3)[2])],
    "numeric initial": [field("A", "number_input", is_decimal_allowed=True, initial_value=1)],
    "impossible date": [field("A", "datepicker", initial_date="2027-02-30")],
}


@pytest.mark.parametrize(("most", "build"), LIMITS.values(), ids=LIMITS)
async def test_a_limit_is_exact(post, most, build):
    await post(*build(most))
    assert await error(post(*build(most + 1))) == "invalid_blocks"


@pytest.mark.parametrize("blocks", MALFORMED.values(), ids=MALFORMED)
async def test_malformed_blocks_are_refused(post, finance, blocks):
    assert await error(post(*blocks)) == "invalid_blocks"
    assert finance.messages == []


async def test_a_refusal_points_at_the_fault(post):
    response = await refusal(post(section("x"), actions(button("x" * 76))))
    assert (
        "[json-pointer:/blocks/1/elements/0/text]" in response["response_metadata"]["messages"][0]
    )


async def test_a_whole_message_has_a_size(post):
    await post(*[section("é" * 3000)] * 4)
    assert await error(post(*[section("x" * 2600)] * 5)) == "msg_blocks_too_long"


@pytest.mark.parametrize(
    ("view", "code"),
    [
        ({"type": "home", "blocks": [section("x" * 3000)] * 90}, "view_too_large"),
        ({"type": "home", "blocks": [section("x")] * 101}, "invalid_arguments"),
        ({"type": "home", "blocks": [], "private_metadata": "x" * 3001}, "invalid_arguments"),
        (modal(), "invalid_arguments"),
    ],
)
async def test_a_view_has_limits(client, ana, view, code):
    assert await error(client.views_publish(user_id=ana.id, view=view)) == code
    assert ana.home is None


async def test_a_modal_with_inputs_needs_a_submit_button(slack, client, ana):
    view = modal(field("Reason"))
    del view["submit"]
    opening = client.views_open(trigger_id=slack.grants.trigger_id(ana.id), view=view)
    assert await error(opening) == "invalid_arguments"


async def test_mentions_notify_wherever_they_stand(slack, client, post, finance, ana, ben):
    team = slack.add_group("team", [ben])
    everyone = {"@here", ana.id, ben.id}
    assert (await post(section("x"), text=f"<@{ana.id}>")).notified == {ana.id}
    assert (await post(section(f"```<!subteam^{team.id}>```"))).notified == {team.id, ben.id}
    assert (await post(section("<!here>", verbatim=True))).notified == everyone
    assert (await post(section("_hello @here_"))).notified == everyone
    assert (await post(text="@here", link_names=True)).notified == everyone
    card = await post(rich({"type": "user", "user_id": ana.id}))
    await client.chat_update(channel=finance.id, ts=card.ts, text=f"<@{ben.id}>")
    assert (card.pinged, card.notified) == ({ana.id}, {ben.id})


async def test_links_are_live_bare_or_labelled(post):
    card = await post(
        section("*<https://a.example/?x=1&amp;y=2|here>*, `https://b.example` or c.example.com."),
        actions(button("Go", url="https://d.example")),
        text="See https://e.example",
    )
    assert card.links == [
        "https://a.example/?x=1&y=2",
        "https://b.example",
        "c.example.com",
        "https://d.example",
        "https://e.example",
    ]
    assert card.unfurls == card.links


async def test_text_can_be_made_inert(post, ana):
    words = f"<@{ana.id}> <!channel> @here <https://a.example|b> https://c.example"
    escaped = words.replace("<", "&lt;").replace(">", "&gt;")
    card = await post(
        {"type": "section", "text": plain(words)},
        rich({"type": "text", "text": words}),
        section(escaped, verbatim=True),
        text=escaped,
        parse="none",
    )
    assert (card.notified, card.links) == (set(), [])
    assert card.text.splitlines() == [words] * 3
