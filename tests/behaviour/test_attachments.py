"""Links and files reach reviewers inert and masked, and never stand in a card's way."""

import base64
import hashlib

import pytest

from agent_client.models import MAX_ATTACHED_BYTES
from bot.audit.request_report import request_report
from bot.audit.verify import verify
from bot.ops.backup import back_up
from bot.ops.prune import prune
from bot.request_store.store import open_database
from storage.queries.attachments import content_of
from tests.harness import POLICY
from tests.slack_sim.kit import PNG

TOKEN = "xoxb-" + "1234567890-" * 2 + "abcdefghijklmnopqrstuvwx"
TEXT = f"token = {TOKEN}\nowner = pat.doe@example.org\n\x1b[1mPlan:\x1b[0m 1 to destroy.\n"
PLAN = {"name": "plan.txt", "text": TEXT}
SHOT = {"name": "page.png", "base64": base64.b64encode(PNG).decode(), "media_type": "image/png"}


async def details(signoff, card):
    await signoff.ana.click(card, "Details")
    return await signoff.ana.sees_modal()


async def with_image(signoff, card):
    def is_there():
        signoff.clock.jump(0.1)
        return card.images

    await signoff.eventually(is_there)


async def test_only_a_link_to_a_named_host_is_live_and_every_host_shows(signoff):
    await signoff.use_policy(f"{POLICY}link_hosts: [github.com]")
    good = "https://github.com/acme/shop/pull/7"
    urls = [good, f"https://github.com{'.a' * 90}@other.example/", f"{good}?token={TOKEN}"]
    request = await signoff.ask(links=[{"url": url, "label": "<!here> github.com"} for url in urls])
    card = await signoff.card(request)
    for surface in (card, await details(signoff, card)):
        assert surface.links == [good]
        assert "goes to other.example" in surface.text
    assert (card.unfurls, card.pinged) == ([], set())
    assert TOKEN not in repr([signoff.slack.calls, await signoff.events(request)])


async def test_the_longest_links_leave_a_card_whole(signoff):
    await signoff.use_policy(f"{POLICY}link_hosts: [github.com]")
    urls = [f"https://github.com/{n}/{'path/' * 390}" for n in range(10)]
    card = await signoff.card(await signoff.ask(links=[{"url": url} for url in urls]))
    assert "9 more links in Details" in card.text
    assert (await details(signoff, card)).links == urls


async def test_text_goes_in_the_thread_and_details_and_an_image_on_the_card(signoff):
    request = await signoff.ask(attachments=[PLAN, SHOT])
    card = await signoff.card(request)
    await with_image(signoff, card)
    await signoff.delivered()
    assert [each.content for each in card.images] == [PNG]
    (snippet,) = (file for reply in card.replies for file in reply.files)
    assert snippet.name == "plan.txt"
    assert "Plan: 1 to destroy." in snippet.text
    assert "pat.doe" not in snippet.text
    assert "pat.doe@example.org" in (await details(signoff, card)).text
    kept = await signoff.sql("SELECT content FROM attachments")
    rows = await signoff.sql("SELECT body FROM requests")
    assert TOKEN not in repr([signoff.slack.calls, snippet.text, kept, rows])
    assert "destroy" not in repr(rows)

    sha256 = hashlib.sha256(PNG).hexdigest()
    told = {"name": "page.png", "media_type": "image/png", "size": len(PNG), "sha256": sha256}
    assert (await signoff.get(request))["attachments"][1] == told
    assert (await request_report(signoff.store, request["id"]))["background"]["attachments"][
        1
    ] == told
    (logged,) = (each for each in await signoff.events(request) if each["type"] == "attached")
    assert logged["files"][1] == (await signoff.store.get(request["id"])).salted(sha256)


async def test_an_image_is_uploaded_once_for_all_copies_and_may_be_deleted(signoff):
    await signoff.use_routes(team={"reviewers": ["ana@example.com", "ben@example.com"]})
    request = await signoff.ask(attachments=[SHOT])
    cards = [await signoff.card(request, person) for person in (signoff.ana, signoff.ben)]
    for card in cards:
        await with_image(signoff, card)
    await signoff.delivered()
    assert len(signoff.slack.files.completed) == 1
    signoff.slack.files.completed.clear()
    await signoff.ana.click(cards[0], "Approve")
    for card in cards:
        await signoff.sees(card, "Approved")
        assert "Details" in card.buttons


@pytest.mark.parametrize(
    ("hinder", "why"),
    [
        (lambda slack: slack.scopes.remove("files:write"), "lacks the scope files:write"),
        (lambda slack: setattr(slack.files, "allowed", False), "forbids uploads"),
        (lambda slack: slack.fail("upload_url", status=503), "the upload failed"),
    ],
)
async def test_without_uploads_the_card_says_so_and_details_has_the_text(signoff, hinder, why):
    hinder(signoff.slack)
    card = await signoff.card(await signoff.ask(attachments=[PLAN, SHOT]))
    await signoff.eventually(lambda: signoff.clock.jump(1) or why in card.text)
    await signoff.delivered()
    assert "1 to destroy" in (await details(signoff, card)).text


async def test_an_upload_that_hangs_holds_up_no_card_and_no_vote(signoff):
    hanging = signoff.slack.fail("files.getUploadURLExternal", hold=True)
    for _ in range(3):
        card = await signoff.card(await signoff.ask(attachments=[PLAN]))
        await signoff.ana.click(card, "Approve")
        await signoff.sees(card, "Approved")
    hanging.clear()
    await signoff.slack.until(lambda: card.replies)


async def test_a_row_has_its_files_in_the_thread_of_its_batch(signoff):
    held = signoff.slack.fail("chat.postMessage", hold=True)
    for _ in range(13):
        await signoff.ask()
    request = await signoff.ask(attachments=[PLAN])
    held.clear()
    await signoff.delivered()
    (batch,) = (each for each in signoff.approvals.messages if each.replies)
    assert "Decide together" in batch.buttons
    assert batch.replies[0].files[0].title == f"{request['id']} · plan.txt"
    await signoff.ana.click(batch, "Decide together")
    await signoff.ana.sees_modal("File: plan.txt")


async def test_what_policy_settles_stores_and_uploads_nothing(signoff):
    for action in ("read_file", "drop_table"):
        assert len((await signoff.ask(action, attachments=[PLAN, SHOT]))["attachments"]) == 2
    assert await signoff.sql("SELECT 1 FROM attachments UNION SELECT 1 FROM outbox") == []
    assert (await verify(signoff.store.database)).ok


async def test_within_a_limit_nothing_is_masked_and_past_it_the_files_show(signoff, monkeypatch):
    rule = {"then": "allow", "limits": [{"max": 1, "per": "1d"}]}
    await signoff.use_routes([rule], team={"channel": "#approvals", "reviewers": "anyone"})
    with monkeypatch.context() as patch:
        patch.delattr("bot.core.attachments.to_keep")
        assert (await signoff.ask(attachments=[PLAN]))["status"] == "approved"
    card = await signoff.card(await signoff.ask(attachments=[PLAN]))
    await signoff.slack.until(lambda: "1 to destroy" in card.replies[0].text)


async def test_a_repeat_must_bring_the_same_files(signoff):
    async def send(file):
        body, headers = {"action": "deploy", "attachments": [file]}, {"Idempotency-Key": "k"}
        return (await signoff.call("POST", "/v1/requests", body, headers=headers)).http_status

    assert [await send(PLAN), await send(PLAN), await send(PLAN | {"text": "x"})] == [201, 200, 409]


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ([PLAN] * 6, "at most 5"),
        ([{"name": "a"}], "needs `text`"),
        ([SHOT | {"base64": "not base64!"}], "is not base64"),
        ([SHOT | {"base64": base64.b64encode(b"<svg/>").decode()}], "not a PNG or a JPEG"),
        ([SHOT | {"media_type": "application/pdf"}], "not text in UTF-8"),
        ([{"name": "a", "text": "x" * (MAX_ATTACHED_BYTES // 2 + 1)}] * 2, "10 MB together"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_file_that_cannot_be_shown_is_refused(signoff, files, says):
    reply = await signoff.call("POST", "/v1/requests", {"action": "deploy", "attachments": files})
    assert (reply.http_status, reply["field"]) == (422, "attachments")
    assert says in reply["detail"]


async def test_only_attachments_may_make_a_body_large(signoff):
    image = base64.b64encode(PNG.ljust(MAX_ATTACHED_BYTES, b"\0")).decode()
    await signoff.ask("read_file", attachments=[SHOT | {"base64": image}])
    for checkpoint in ("x" * 2**20, [0] * 2**20):
        body = {"action": "read_file", "attachments": [PLAN], "checkpoint": checkpoint}
        assert (await signoff.call("POST", "/v1/requests", body)).http_status == 413


async def test_files_are_backed_up_verified_and_pruned(signoff, tmp_path):
    signoff.slack.files.allowed = False
    links = [{"url": "https://example.com/run"}]
    request = await signoff.ask(attachments=[PLAN, SHOT], links=links)
    await signoff.delivered()
    database, file = signoff.store.database, tmp_path / "backup.db"
    assert (await back_up(database, file, lambda *_: None)).ok
    async with open_database(f"sqlite+aiosqlite:///{file}") as backup:
        assert await content_of(backup, request["id"], 1) == PNG

    for damage in (
        "UPDATE attachments SET content = :new",
        "DELETE FROM attachments WHERE :new != content",
    ):
        await signoff.sql(damage, new=damage.encode())
        assert [f.code for f in (await verify(database)).faults] == ["attachment_changed"] * 2
    assert "damaged" in (await details(signoff, await signoff.card(request))).text

    other = await signoff.ask(attachments=[PLAN])
    for each in (request, other):
        await signoff.call("POST", f"/v1/requests/{each['id']}/cancel")
    await signoff.delivered()
    signoff.clock.jump(10)
    assert (await prune(signoff.store, 1, lambda *_: None, compact=False)).erased == 2
    assert await signoff.sql("SELECT 1 FROM attachments") == []
    assert {"links", "attachments"}.isdisjoint(await signoff.get(request))
    assert (await verify(database)).ok
