"""The Web API, through slack_sdk: destinations, look-ups, tokens, limits and faults."""

import asyncio

import aiohttp
import pytest

from tests.slack_sim.kit import error, field, modal, refusal, section


async def test_a_message_goes_to_an_id_a_public_name_or_a_person(client, finance, ana):
    for name in (finance.id, "#finance", "finance"):
        assert (await client.chat_postMessage(channel=name, text="Hi"))["channel"] == finance.id
    sent = await client.chat_postMessage(channel=ana.id, text="Psst")
    assert sent["channel"] == (await client.conversations_open(users=ana.id))["channel"]["id"]
    by_person = client.chat_update(channel=ana.id, ts=sent["ts"], text="Oh")
    assert await error(by_person) == "channel_not_found"
    assert [message.text for message in ana.dms] == ["Psst"]


@pytest.mark.parametrize(
    ("traits", "code"),
    [
        ({"private": True}, "channel_not_found"),
        ({"bot_joined": False}, "not_in_channel"),
        ({"archived": True}, "is_archived"),
    ],
)
async def test_some_channels_take_no_post(slack, client, traits, code):
    slack.add_channel("ops", **traits)
    assert await error(client.chat_postMessage(channel="#ops", text="Hi")) == code


async def test_an_update_replaces_the_message_or_changes_nothing(client, post, finance):
    card = await post(section("Before"))
    where = {"channel": finance.id, "ts": card.ts}
    assert await error(client.chat_update(**where, text="x" * 4001)) == "msg_too_long"
    assert await error(client.chat_update(**where, text="x", blocks=[{}, section("")])) == (
        "invalid_blocks"
    )
    assert card.text == "Before"
    await client.chat_update(**where, text="After")
    assert (card.text, card.blocks, card.history[0].text) == ("After", [], "Before")
    link = await client.chat_getPermalink(channel=finance.id, message_ts=card.ts)
    assert link["permalink"].endswith(f"/archives/{finance.id}/p{card.ts.replace('.', '')}")
    card.delete()
    assert await error(client.chat_update(**where, text="Again")) == "message_not_found"


async def test_an_update_s_text_is_counted_in_bytes(client, post, finance):
    update = client.chat_update(channel=finance.id, ts=(await post()).ts, text="é" * 2001)
    assert await error(update) == "msg_too_long"


async def test_a_deleted_message_keeps_its_permalink_while_it_has_replies(client, post, finance):
    card = await post()
    reply = await post(thread_ts=card.ts)
    card.delete()
    assert finance.messages == [reply]
    assert (await client.chat_getPermalink(channel=finance.id, message_ts=card.ts))["permalink"]
    update = client.chat_update(channel=finance.id, ts=card.ts, text="Still there?")
    assert await error(update) == "message_not_found"
    reply.delete()
    link = client.chat_getPermalink(channel=finance.id, message_ts=card.ts)
    assert await error(link) == "message_not_found"


async def test_the_bot_s_channels_and_a_person_s_are_listed(slack, client, finance, ana):
    slack.add_channel("unjoined", [ana], bot_joined=False)
    slack.add_channel("private", private=True)
    slack.add_channel("hidden", [ana], private=True, bot_joined=False)
    slack.add_channel("old", archived=True)

    async def names(**asked):
        pages = await client.users_conversations(limit=1, **asked)
        return [channel["name"] async for page in pages for channel in page["channels"]]

    both = "public_channel,private_channel"
    assert await names() == ["finance", "old"]
    assert await names(types=both, exclude_archived=True) == ["finance", "private"]
    assert await names(types=both, user=ana.id) == ["finance", "unjoined"]
    assert await error(client.users_conversations(types="rooms")) == "invalid_types"


async def test_blocks_are_validated_without_a_token(client):
    client.token = None

    def validate(**payload):
        return client.api_call("blocks.validate", json=payload)

    await validate(blocks=[section("Fine")])
    await validate(message={"text": "Hi", "blocks": [section("Fine")]})
    await validate(view=modal(field("Reason")))
    refused = await refusal(validate(message={"blocks": [section("")]}))
    assert "/blocks/0/text" in refused["errors"][0]["pointer"]
    assert await error(validate(view=modal(title="x" * 25))) == "invalid_view"
    assert await error(validate()) == "invalid_arguments"
    assert await error(client.auth_test()) == "not_authed"


async def test_an_ephemeral_needs_a_member(slack, client, finance):
    note = client.chat_postEphemeral(channel=finance.id, user=slack.add_user("cy").id, text="Hi")
    assert await error(note) == "user_not_in_channel"


async def test_lists_come_in_pages(slack, client):
    crowd = [slack.add_user(f"user{n}") for n in range(150)]
    channel = slack.add_channel("all", crowd)
    pages = [
        page["members"] async for page in await client.conversations_members(channel=channel.id)
    ]
    assert pages == [[slack.bot_user_id, *(u.id for u in crowd[:99])], [u.id for u in crowd[99:]]]
    slack.page_size = 70
    assert [len(page["members"]) async for page in await client.users_list(limit=200)] == [
        70,
        70,
        11,
    ]
    assert await error(client.users_list(cursor="nonsense")) == "invalid_cursor"


async def test_private_channels_are_listed_only_when_joined(slack, client, finance):
    slack.add_channel("joined", private=True)
    slack.add_channel("closed", private=True, bot_joined=False)
    listed = await client.conversations_list(types="public_channel,private_channel")
    assert [channel["name"] for channel in listed["channels"]] == ["finance", "joined"]


async def test_look_ups_follow_changes(slack, client, ana, ben):
    team = slack.add_group("team", [ana, ben])
    assert (await client.users_lookupByEmail(email="Ana@example.com"))["user"]["id"] == ana.id
    ana.deleted = True
    team.members.remove(ana)
    assert await error(client.users_lookupByEmail(email=ana.email)) == "users_not_found"
    assert await error(client.conversations_open(users=ana.id)) == "user_disabled"
    assert (await client.users_info(user=ana.id))["user"]["deleted"] is True
    assert (await client.usergroups_list(include_users=True))["usergroups"][0]["users"] == [ben.id]
    assert (await client.usergroups_users_list(usergroup=team.id))["users"] == [ben.id]


async def test_tokens_and_scopes_are_checked(slack, client, finance, ana):
    assert await error(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await error(client.auth_test(token=slack.app_token)) == "not_allowed_token_type"
    slack.scopes = ["users:read", "commands"]
    assert (await client.auth_test()).headers["x-oauth-scopes"] == "users:read,commands"
    assert "email" not in (await client.users_info(user=ana.id))["user"]["profile"]
    response = await refusal(client.conversations_info(channel=finance.id))
    assert (response["error"], response["needed"]) == ("missing_scope", "channels:read")


async def test_posting_is_paced_by_channel(slack, clock, client, post, ana):
    slack.rate_limits = True
    for _ in range(3):
        await post()
    response = await refusal(client.chat_postMessage(channel="#finance", text="Hi"))
    assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
    await client.chat_postMessage(channel=ana.id, text="Elsewhere")
    clock.time += 1
    await post()
    assert await error(post()) == "ratelimited"


async def test_each_method_has_its_tier(slack, clock, client):
    slack.rate_limits = True
    for _ in range(20):
        await client.users_list()
    assert (await refusal(client.users_list())).headers["Retry-After"] == "3"
    await client.usergroups_list()
    clock.time += 3
    await client.users_list()


async def test_faults_strike_as_often_as_asked(slack, post, finance):
    slack.fail("chat.postMessage", "fatal_error", times=1)
    slack.fail("chat.*", retry_after=7, times=1)
    lasting = slack.fail("*", status=502, when=lambda args: args["text"] == "A card")
    assert await error(post()) == "fatal_error"
    assert (await refusal(post())).headers["Retry-After"] == "7"
    assert (await refusal(post())).status_code == 502
    await post(text="Spared")
    lasting.clear()
    slack.down = True
    assert (await refusal(post())).status_code == 503
    assert [message.text for message in finance.messages] == ["Spared"]
    errors = [call.error for call in slack.calls]
    assert errors == ["fatal_error", "ratelimited", "http_502", None, "http_503"]


async def test_a_dropped_reply_has_taken_effect(slack, post, finance):
    slack.fail("chat.postMessage", drop=True)
    with pytest.raises(aiohttp.ClientConnectionError):
        await post()
    assert len(finance.messages) == 1


async def test_a_held_call_goes_on_when_cleared(slack, post, finance):
    fault = slack.fail("chat.postMessage", hold=True)
    posting = asyncio.create_task(post())
    await slack.until(lambda: fault.hits)
    assert finance.messages == []
    slack.clear_faults()
    assert (await posting).text == "A card"


async def test_chance_faults_repeat_with_the_seed(slack, client):
    slack.fail("auth.test", "internal_error", probability=0.5)
    for _ in range(2):
        slack.random.seed(4)
        for _ in range(20):
            await asyncio.gather(client.auth_test(), return_exceptions=True)
    errors = [call.error for call in slack.calls]
    assert errors[:20] == errors[20:]
    assert set(errors) == {None, "internal_error"}


async def test_a_benchmark_can_keep_counts_alone(slack, post):
    watched = []
    slack.keep_calls = False
    slack.watch(watched.append)
    assert [await post()] == watched
    assert (slack.calls, slack.counts) == ([], {"chat.postMessage": 1})
