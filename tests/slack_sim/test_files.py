"""Uploads, through slack_sdk: snippets in a thread, and images on a card."""

import aiohttp
import pytest

from tests.slack_sim.kit import PNG, error, image, refusal, section


async def test_a_snippet_lands_in_the_thread(client, post, finance):
    card = await post(section("Edit?"))
    await client.files_upload_v2(
        channel=finance.id,
        thread_ts=card.ts,
        filename="change.diff",
        title="The change",
        content="-é\n+b",
        snippet_type="diff",
    )
    [reply] = card.replies
    assert reply.text == "The change\n-é\n+b"
    assert [(file.name, file.snippet_type) for file in reply.files] == [("change.diff", "diff")]


async def test_an_image_is_invalid_for_a_second(clock, client, post, finance):
    uploaded = await client.files_upload_v2(filename="shot.png", content=PNG)
    block = image(uploaded["file"]["id"])
    assert finance.messages == []
    assert await error(post(block)) == "invalid_blocks"
    clock.time += 1
    assert [file.content for file in (await post(block)).images] == [PNG]


async def test_an_image_block_needs_one_real_image(clock, client, post):
    text = (await client.files_upload_v2(filename="shot.png", content="words"))["file"]["id"]
    real = (await client.files_upload_v2(filename="shot.png", content=PNG))["file"]["id"]
    clock.time += 1
    for block in (
        image(text),
        image("F0NOWHERE"),
        {"type": "context", "elements": [image(text)]},
        image(real) | {"image_url": "https://example.com/a.png"},
        {"type": "image", "alt_text": "Nothing"},
    ):
        assert await error(post(block)) == "invalid_blocks"


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"length": 0}, "invalid_arguments"),
        ({"length": 5, "snippet_type": "prose"}, "unknown_snippet_type"),
        ({"length": 1_000_001, "snippet_type": "text"}, "snippet_too_large"),
    ],
)
async def test_some_uploads_never_start(client, asked, code):
    assert await error(client.files_getUploadURLExternal(filename="a", **asked)) == code


async def test_uploads_need_the_scope_and_the_workspace_s_leave(slack, client):
    slack.files.allowed = False
    start = client.files_getUploadURLExternal
    assert await error(start(filename="a", length=1)) == "file_uploads_disabled"
    slack.scopes.remove("files:write")
    assert (await refusal(start(filename="a", length=1)))["needed"] == "files:write"


async def test_a_file_is_completed_once_and_only_with_all_its_bytes(slack, client, finance):
    started = await client.files_getUploadURLExternal(filename="a.txt", length=2)
    assert not started["upload_url"].startswith(slack.url)

    async def send(content):
        async with aiohttp.request("POST", started["upload_url"], data=content) as response:
            return response.status

    def complete(channel_id):
        files = [{"id": started["file_id"]}]
        return client.files_completeUploadExternal(files=files, channel_id=channel_id)

    assert await send("é!".encode()) == 400
    assert await error(complete(finance.id)) == "file_not_found"
    slack.fail("upload_url", status=503, times=1)
    assert [await send(b"ok"), await send(b"ok")] == [503, 200]
    assert await error(complete(slack.add_channel("ops", bot_joined=False).id)) == "not_in_channel"
    assert await error(complete("#finance")) == "channel_not_found"
    await complete(finance.id)
    assert await error(complete(finance.id)) == "file_not_found"
    assert [message.text for message in finance.messages] == ["a.txt\nok"]
