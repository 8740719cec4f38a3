"""People use a real Bolt app, over Socket Mode and over signed HTTP."""

import asyncio
from datetime import date

import pytest

from slack_sim import NoAck, StoryError
from tests.slack_sim.kit import (
    EVERY_INPUT,
    actions,
    button,
    error,
    field,
    modal,
    options,
    section,
)


@pytest.fixture
def clicks(app):
    """The body and respond() of each click."""
    clicks = []

    @app.action("go")
    async def record(ack, body, respond):
        clicks.append((body, respond))
        await ack()

    return clicks


@pytest.fixture
async def card(post):
    return await post(section("Refund?"), actions(button("Approve", value="r1")))


@pytest.fixture
def open_form(ana, card, clicks, client):
    async def open_form(*blocks, **settings):
        await ana.click(card, "Approve")
        view = modal(*blocks, **settings)
        await client.views_open(trigger_id=clicks[-1][0]["trigger_id"], view=view)
        return await ana.sees_modal()

    return open_form


@pytest.fixture
def answers(app):
    """Acks for the coming submissions; each is replaced by the values that it answered."""
    acks, submitted = [], []

    @app.view("form")
    async def record(ack, view):
        submitted.append({key: value["it"] for key, value in view["state"]["values"].items()})
        await ack(**(acks.pop(0) if acks else {}))

    return acks, submitted


async def test_a_click_says_who_pressed_what_and_where(slack, ana, finance, card, clicks):
    await ana.click(card, "Approve")
    [(body, _)] = clicks
    assert (body["user"]["id"], body["user"]["team_id"]) == (ana.id, slack.team_id)
    assert body["actions"][0]["value"] == "r1"
    assert (body["channel"]["id"], body["container"]["message_ts"]) == (finance.id, card.ts)
    assert body["message"]["blocks"] == card.blocks


async def test_only_the_user_tells_an_outsider_apart(slack, finance, card, clicks):
    partner = slack.add_user("partner", external=True)
    finance.members.append(partner)
    await partner.click(card, "Approve")
    [(body, _)] = clicks
    assert body["team"]["id"] == slack.team_id != body["user"]["team_id"]
    with pytest.raises(StoryError, match="not a command"):
        await partner.command("/do")


async def test_people_click_only_what_they_see(slack, finance, card, clicks):
    guest, colleague = slack.add_user("gus", guest=True), slack.add_user("cy")
    await colleague.click(card, "Approve")
    with pytest.raises(StoryError, match="gus cannot see"):
        await guest.click(card, "Approve")
    finance.private = True
    with pytest.raises(StoryError, match="cy cannot see"):
        await colleague.click(card, "Approve")
    assert len(clicks) == 1


async def test_an_older_copy_keeps_its_buttons(ana, client, finance, card, clicks):
    stale = card.copy()
    await client.chat_update(channel=finance.id, ts=card.ts, text="Done")
    with pytest.raises(StoryError, match="no 'Approve'"):
        await ana.click(card, "Approve")
    await ana.click(stale, "Approve")
    assert clicks[0][0]["actions"][0]["value"] == "r1"


async def test_near_picks_among_equal_buttons(ana, post, clicks):
    rows = [{**section(f"Order {n}"), "accessory": button("Open", value=n)} for n in "123"]
    batch = await post(*rows)
    with pytest.raises(StoryError, match="3 times"):
        await ana.click(batch, "Open")
    await ana.click(batch, "Open", near="Order 2")
    assert clicks[0][0]["actions"][0]["value"] == "2"


async def test_a_menu_reports_its_option(ana, post, clicks):
    menu = {"type": "overflow", "action_id": "go", "options": options("Copy", "Move")}
    await ana.choose(await post(actions(menu)), "Move")
    assert clicks[0][0]["actions"][0]["selected_option"]["value"] == "move"


async def test_a_missing_ack_is_an_error(slack, app, ana, card):
    release = asyncio.Event()

    @app.action("go")
    async def slow(ack):
        await release.wait()
        await ack()

    slack.ack_timeout = 0.1
    with pytest.raises(NoAck):
        await ana.click(card, "Approve")
    release.set()


async def test_a_response_overwrites_the_card_unless_told_not_to(ana, ben, card, clicks):
    await ana.click(card, "Approve")
    respond = clicks[0][1]
    await respond("Only for you", replace_original=False)
    assert ([m.text for m in ana.ephemerals], ben.ephemerals) == (["Only for you"], [])
    assert card.buttons == ["Approve"]
    await respond("Gone")
    assert (card.text, card.buttons) == ("Gone", [])
    await respond("", delete_original=True)
    assert card.channel.messages == []


async def test_a_response_url_has_five_uses_in_thirty_minutes(clock, ana, card, clicks):
    await ana.click(card, "Approve")
    await ana.click(card, "Approve")
    (_, first), (_, second) = clicks
    assert [(await first("Hi")).status_code for _ in range(6)] == [200] * 5 + [404]
    clock.time += 30 * 60 + 1
    assert "expired_url" in (await second("Hi")).body


async def test_an_ephemeral_is_clicked_without_its_message(ana, ben, client, finance, clicks):
    blocks = [actions(button("Undo"))]
    await client.chat_postEphemeral(channel=finance.id, user=ana.id, text="Hi", blocks=blocks)
    [note] = ana.ephemerals
    with pytest.raises(StoryError, match="cannot see"):
        await ben.click(note, "Undo")
    await ana.click(note, "Undo")
    [(body, respond)] = clicks
    await respond("Undone")
    assert "message" not in body
    assert note.text == "Undone"


async def test_a_trigger_opens_one_modal_within_three_seconds(clock, ana, client, card, clicks):
    await ana.click(card, "Approve")
    await ana.click(card, "Approve")
    first, second = (body["trigger_id"] for body, _ in clicks)
    clock.time += 3
    await client.views_open(trigger_id=first, view=modal())
    assert await error(client.views_open(trigger_id=first, view=modal())) == "exchanged_trigger_id"
    clock.time += 0.1
    assert await error(client.views_open(trigger_id=second, view=modal())) == "expired_trigger_id"
    assert await error(client.views_open(trigger_id="1.2", view=modal())) == "invalid_trigger_id"


async def test_every_kind_of_input_reaches_the_app(ana, ben, open_form, answers):
    form = await open_form(*EVERY_INPUT)
    assert (form.inputs["Amount"].value, form.inputs["Speed"].value) == ("850", "Now")
    entries = {"Reason": "Fine", "Size": "Large", "Tags": ["Blue"], "Day": date(2027, 1, 9)}
    result = await ana.submit(entries | {"Who": ben})
    assert (result.errors, ana.modal) == ({}, None)
    assert answers[1] == [
        {
            "reason": {"type": "plain_text_input", "value": "Fine"},
            "amount": {"type": "number_input", "value": "850"},
            "size": {"type": "static_select", "selected_option": options("Large")[0]},
            "tags": {"type": "multi_static_select", "selected_options": options("Blue")},
            "speed": {"type": "radio_buttons", "selected_option": options("Now")[0]},
            "tell": {"type": "checkboxes", "selected_options": []},
            "day": {"type": "datepicker", "selected_date": "2027-01-09"},
            "who": {"type": "users_select", "selected_user": ben.id},
        }
    ]


async def test_slack_itself_stops_what_breaks_a_field(ana, open_form, answers):
    await open_form(*EVERY_INPUT)
    result = await ana.submit({"Reason": "x" * 21, "Amount": 1.5, "Day": "soon"})
    assert result.errors == {
        "Reason": "Enter at most 20 characters.",
        "Amount": "Enter a whole number.",
        "Size": "Please complete this required field.",
        "Day": "Enter a date.",
    }
    assert answers[1] == []


async def test_a_submission_follows_the_ack(ana, open_form, answers):
    answers[0].extend(
        [
            {"response_action": "errors", "errors": {"reason": "Say why"}},
            {"response_action": "update", "view": modal(field("Reason"), title="Again")},
            {"response_action": "push", "view": modal(title="Sure?")},
            {"response_action": "clear"},
        ]
    )
    await open_form(field("Reason"))
    assert (await ana.submit({"Reason": " "})).errors == {"Reason": "Say why"}
    again = (await ana.submit({"Reason": "Late"})).modal
    assert (again.title, again.inputs["Reason"].value) == ("Again", "Late")
    await ana.submit()
    assert [view.title for view in ana.modals] == ["Again", "Sure?"]
    assert (await ana.submit()).modal is None


@pytest.mark.parametrize(
    ("ack", "complaint"),
    [
        ({"response_action": "errors", "errors": {"nowhere": "No"}}, "must name input blocks"),
        ({"response_action": "update", "view": modal(title="x" * 25)}, "/view/title"),
    ],
)
async def test_an_ack_that_slack_cannot_show_fails(ana, open_form, answers, ack, complaint):
    answers[0].append(ack)
    await open_form(field("Reason"))
    with pytest.raises(StoryError, match=complaint):
        await ana.submit({"Reason": "Late"})


async def test_modals_stack_three_high(ana, client, open_form, clicks):
    await open_form(actions(button("More")))

    async def push():
        await ana.click(ana.modal, "More")
        view = modal(actions(button("More")))
        await client.views_push(trigger_id=clicks[-1][0]["trigger_id"], view=view)

    await push()
    await push()
    assert await error(push()) == "push_limit_reached"
    assert "response_url" not in clicks[-1][0]
    await ana.close_modal()
    assert len(ana.modals) == 2


async def test_a_modal_is_updated_while_open_and_unchanged(ana, client, open_form):
    form = await open_form(section("Loading"), external_id="mine")
    stale = form.hash
    await client.views_update(external_id="mine", view=modal(section("Ready")))
    assert form.text == "Ready"
    conflict = client.views_update(view_id=form.id, hash=stale, view=modal())
    assert await error(conflict) == "hash_conflict"
    assert await error(client.views_update(external_id="mine", view=modal())) == "not_found"
    await ana.close_modal()
    assert await error(client.views_update(view_id=form.id, view=modal())) == "not_found"


async def test_a_command_is_escaped_and_answered_privately(app, ana, ben, finance):
    heard = []

    @app.command("/do")
    async def do(ack, command):
        heard.append(command["text"])
        await ack(command["text"])

    reply = await ana.command("/do", "ask @ben in #finance <now>, not @nobody", channel=finance)
    assert heard == [f"ask <@{ben.id}|ben> in <#{finance.id}|finance> &lt;now&gt;, not @nobody"]
    assert reply.text == "ask @ben in #finance <now>, not @nobody"
    assert (ana.ephemerals, finance.messages) == ([reply], [])
    assert await ana.command("/do") is None


async def test_opening_home_waits_for_it_to_be_published(app, ana, clicks):
    visits = []

    @app.event("app_home_opened")
    async def home(event, client):
        visits.append(event)
        blocks = [section(f"Visit {len(visits)}"), actions(button("Open"))]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    await ana.open_home()
    await ana.open_home()
    assert ana.home.text == "Visit 2\nOpen"
    await ana.click(ana.home, "Open")
    assert clicks[0][0]["view"]["type"] == "home"


async def test_a_wait_in_vain_says_what_happened_instead(slack, post):
    await post(section("Hello"))
    await error(post(section("")))
    with pytest.raises(StoryError) as caught:
        await slack.until(lambda: slack.calls[9], timeout=0.01)
    for clue in ("slack.calls[9]", "chat.postMessage: invalid_blocks", "Hello"):
        assert clue in str(caught.value)


async def test_people_and_channels_are_picked_and_a_menu_is_cleared(app, finance, ana, ben):
    sizes, states = options("Small", "Large"), []

    @app.view("form")
    async def answer(ack, view):
        states.append(view["state"]["values"])
        await ack()

    form = modal(
        field("People", "multi_users_select"),
        field("Where", "conversations_select", filter={"include": ["public"]}),
        field("Copies", "multi_conversations_select", True, initial_conversations=[finance.id]),
        field("Size", "static_select", True, options=sizes, initial_option=sizes[0]),
        field("Speed", "radio_buttons", True, options=sizes, initial_option=sizes[0]),
    )
    ana.show(form, push=False)
    with pytest.raises(StoryError, match="does not offer"):
        await ana.submit({"Where": ben})
    with pytest.raises(StoryError, match="cannot be cleared"):
        await ana.submit({"Speed": None})
    await ana.submit({"People": [ana, ben], "Where": finance, "Copies": None, "Size": None})
    [state] = states
    assert state["people"]["it"]["selected_users"] == [ana.id, ben.id]
    assert state["where"]["it"]["selected_conversation"] == finance.id
    assert state["copies"]["it"]["selected_conversations"] == []
    assert state["size"]["it"]["selected_option"] is None
