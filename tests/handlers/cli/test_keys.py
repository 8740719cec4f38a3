"""`signoff keys`."""

import re

import pytest


async def test_a_key_works_at_once_and_until_it_is_revoked(signoff, cli):
    async def status(key):
        return (await signoff.call("POST", "/v1/requests", {"action": "read_a"}, key)).http_status

    old = (await cli("keys", "create", "billing", "--json")).json
    new = re.search("SIGNOFF_API_KEY=(.+)", (await cli("keys", "create", "billing")).out)[1]
    assert [await status(old["key"]), await status(new)] == [201, 201]
    await cli("keys", "revoke", old["id"])
    assert [await status(old["key"]), await status(new)] == [401, 201]
    await cli("keys", "revoke", "billing")
    assert [await status(new), await status(signoff.key)] == [401, 201]
    assert "No key in use" in (await cli("keys", "revoke", "billing", code=1)).err

    listed = await cli("keys", "list", "--json")
    assert [(key["agent"], bool(key["revoked_at"])) for key in listed.json] == [
        ("shop", False),
        ("billing", True),
        ("billing", True),
    ]
    assert old["callback_secret"] not in listed.out
    assert new not in listed.out + str(await signoff.sql("SELECT * FROM registry, events"))


@pytest.mark.parametrize("words", [["two words"], ["a" * 65], ["a", "--callback", "example.com"]])
async def test_a_bad_key_is_not_made(cli, words):
    assert (await cli("keys", "create", *words, code=1)).err
    assert len((await cli("keys", "list", "--json")).json) == 1
