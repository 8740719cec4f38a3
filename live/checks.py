"""The checks, in the order in which they run. Each one's docstring is its line in the report."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

import aiohttp

from bot.delivery.cards.posts import post
from bot.errors import SlackFault
from bot.network import proxy_for
from bot.ops.doctor import block_kit
from bot.slack.blocks import Message, line, plain, rich, section, words
from live.session import LINK_HOST, Failed, Session, Skipped

Check = Callable[[Session], Awaitable[None]]

_PICTURE = Path(__file__).parents[1] / "docs" / "images" / "card.png"
_PONG_SECONDS = 5
_TRICKS = "<!here> @channel *bold* <https://example.org|click me> :tada: &amp;"


async def pings(test: Session) -> None:
    """Socket Mode answers a ping, and counts an app's connections."""
    slack, secret = test.server.slack, test.settings.slack_app_token
    token = secret.get_secret_value() if secret else None
    url = (await slack.ask("apps.connections.open", token=token))["url"]
    try:
        async with slack.http.ws_connect(url, autoping=False, proxy=proxy_for(url)) as socket:
            hello = await socket.receive_json(timeout=10)
            await socket.ping()
            async with asyncio.timeout(_PONG_SECONDS):
                while (await socket.receive()).type is not aiohttp.WSMsgType.PONG:
                    if socket.closed:
                        raise Failed("Slack closed the connection after a ping.")
    except (aiohttp.ClientError, TimeoutError, TypeError):
        raise Failed(f"No hello came, or no pong within {_PONG_SECONDS} s.") from None
    if (counted := hello.get("num_connections", 0)) < 2:
        raise Failed(f"This test had two connections, and Slack counted {counted}.")


async def samples(test: Session) -> None:
    """blocks.validate accepts a sample of every card and modal."""
    finding = await block_kit.validate(test.server.slack)
    if finding.status != "ok":
        raise (Failed if finding.status == "fault" else Skipped)(finding.detail)


async def large_card(test: Session) -> None:
    """A card that is full in every part is posted, and can be replaced by a plain one."""
    text = "A long line of what an agent might say, with ünïcödé. " * 30
    parts = dict.fromkeys(("question", "goal", "risk", "consequence"), text)
    lists = dict.fromkeys(("evidence", "alternatives"), [text[:400]] * 3)
    args = {f"part_{number}": f"{number}. {text[:150]}" for number in range(12)} | {"blank": " "}
    links = [f"https://{LINK_HOST}/{'long/' * 40}{number}" for number in range(10)]
    _, card = await test.post(
        "large_card", args=args, context={"note": text}, links=links, **parts, **lists
    )
    blocks = [section(plain("A large card stood here."))]
    await test.server.slack.call(
        "chat.update", channel=card.channel, ts=card.ts, text="Replaced", blocks=blocks
    )


async def inert_text(test: Session) -> None:
    """An agent's text pings nobody, and is shown as it was typed."""
    links = [
        {"url": f"https://{LINK_HOST}/", "label": "Allowed"},
        {"url": "https://example.org/", "label": "Not allowed"},
    ]
    await test.post("inert_text", question=_TRICKS, args={"t": _TRICKS}, goal=_TRICKS, links=links)
    await test.confirm(f"Does the card 'inert_text' show this three times, unchanged?\n{_TRICKS}")
    await test.confirm("Are those three free of highlighted mentions, emoji and page previews?")
    await test.confirm("Is 'Allowed' a link, while 'click me' and 'Not allowed' are not?")


async def diff(test: Session) -> None:
    """A diff is drawn as code, with its language."""
    args = {"file_path": "tax.py", "old_string": "RATE = 0.19\n", "new_string": "RATE = 0.21\n"}
    await test.post("diff", args=args)
    await test.confirm("Does the card 'diff' show -RATE = 0.19 and +RATE = 0.21 in a code box?")
    await test.confirm("Do those two lines differ in colour?")


async def files(test: Session) -> None:
    """An image appears on its card, and a text as a snippet in the thread."""
    log = {"name": "plan.diff", "text": "--- a/plan\n+++ b/plan\n@@ -1 +1 @@\n-old\n+new\n"}
    request_id, _ = await test.post("files", attachments=[_PICTURE, log])
    request = await test.until(
        request_id,
        lambda request: request.upload_fault or request.files[0].slack_id,
        "Slack never took the image in a block.",
    )
    if request.upload_fault in ("missing_scope", "file_uploads_disabled"):
        raise Skipped(f"This app cannot upload files ({request.upload_fault}).")
    if request.upload_fault:
        raise Failed(f"The upload failed ({request.upload_fault}).")
    await test.confirm("Does the card 'files' show a picture, and its thread a snippet?")


async def folded_buttons(test: Session) -> None:
    """Approve, Reject and Details stay in view on a card with more buttons than Slack shows."""
    await test.post("folded_buttons", args={"amount": 5}, run_id="live", can_revise=True)
    await test.confirm("On folded_buttons, are Approve, Reject and Details in plain view?")
    await test.confirm("Can you reach Edit and Forward, in the row or in a menu at its end?")


async def click(test: Session) -> None:
    """A click redraws a card of rich text through its response_url."""
    request_id, _ = await test.post("click", args={"amount": 5})
    await test.owner.do("Click Approve on the card 'click'.")
    await test.until(request_id, lambda request: request.votes, "The click did not arrive.")
    await test.confirm("Does that card now say Approved, with your name and your local time?")
    if codes := [code for method, code in test.server.slack.errors if method == "response_url"]:
        raise Failed(f"Slack refused the redraw ({codes[0]}), so chat.update had to do it.")


async def untouched_inputs(test: Session) -> None:
    """A form that replaces another modal submits the inputs that nobody touched."""
    args = {"amount": 5, "note": "Leave me alone", "urgent": True, "long": "0123456789 " * 250}
    request_id, _ = await test.post("untouched_inputs", args=args)
    await test.owner.do(
        "Type /signoff pending, and click Open, then Edit. Change only amount, to 7, and approve."
    )
    request = await test.until(request_id, lambda request: request.edits, "No edit arrived.")
    wanted = args | {"amount": 7}
    if wrong := [name for name in wanted if request.args.get(name) != wanted[name]]:
        raise Failed(f"These arguments came back different: {', '.join(wrong)}.")


async def double_click(test: Session) -> None:
    """A double click in Home approves one request, not the next one too."""
    ids = [(await test.post(f"double_click_{number}"))[0] for number in (1, 2)]
    await test.owner.do(
        "Open the app's Home tab, and double-click Approve under double_click_1. Once Home has "
        "changed, click again without moving the pointer."
    )
    await test.until(ids[0], lambda request: request.votes, "The click did not arrive.")
    await test.confirm("Did double_click_2 stay where it was, and does it still wait?")
    if (await test.server.store.get(ids[1])).votes:
        raise Failed("A later click approved the next request.")


async def tombstone(test: Session) -> None:
    """chat.update finds a deleted message gone, even if it has replies."""
    slack, message = test.server.slack, Message("Delete me", [rich(line(words("Delete me")))])
    await slack.turn("chat.postMessage", test.channel)
    channel, ts = await post(slack, test.channel, message)
    await slack.turn("chat.postMessage", test.channel)
    await post(slack, channel, Message("Keep me", [section(plain("Keep me"))]), thread_ts=ts)
    await test.owner.do("Delete the bot's message 'Delete me', and leave its reply.")
    try:
        await slack.call("chat.update", channel=channel, ts=ts, **message._asdict())
    except SlackFault as fault:
        if fault.permanent and fault.code != "edit_window_closed":
            return
        raise
    raise Failed("Slack updated it, so silence could approve a request whose card was deleted.")


CHECKS: list[Check] = [
    pings,
    samples,
    large_card,
    inert_text,
    diff,
    files,
    folded_buttons,
    click,
    untouched_inputs,
    double_click,
    tombstone,
]
