"""A strict local stand-in for Slack, on loopback, that unmodified Bolt talks to.

It follows Slack's documentation and takes the stricter reading where that is silent. It has not
been compared with the real service.

    async with Slack(now=clock) as slack:     # now() gives Unix seconds or an aware datetime
        ana = slack.add_user("ana", email="ana@example.com")
        finance = slack.add_channel("finance", members=[ana])
        ...                                   # start the app on slack.api_url and slack.bot_token
        await slack.connected()               # Socket Mode; or set slack.request_urls for HTTP
        card = await slack.until(lambda: finance.messages[0])
        await ana.click(card, "Reject")
        await ana.sees_modal()
        result = await ana.submit({"Reason": "Too much"})
        await slack.until(lambda: "Rejected" in card.text)

Slack(now=time.time, rate_limits=False, scopes=SCOPES, keep_calls=True, seed=0, port=0)
    start(), stop(); url (the browser page), api_url, bot_token, app_token, signing_secret,
    bot_user_id, team_id. SCOPES has all that the methods need, but not `chat:write.public`.
    add_user(name, email=, real_name=, guest=, bot=, deleted=, external=)
    add_channel(name, members=[], private=False, bot_joined=True, archived=False)
    add_group(handle, members)
        What these return has an `id`, and its attributes can be changed; `members` is a list.
    until(check, timeout=10)   The first truthy result of check(), tried after every change in
        Slack. An IndexError or KeyError means "not yet". connected(n=1) waits for sockets.
    watch(callback)            Calls back with each message as it is posted or updated.
    calls, calls_to(method)    Call(method, args, at, error); a response_url counts as the method
        "response_url", and a file's bytes as "upload_url". `counts` counts by method, even with
        keep_calls=False.
    request_urls               When not empty, payloads go by signed HTTP to one of these.
    rate_limits, scopes, page_size, ack_timeout, commands     Can be changed at any time.
    files                      `completed` holds each File by id, with name, title, content, text
        and snippet_type. `allowed = False` forbids uploads. An image block is invalid until its
        file is `processing_seconds` old (1, on the simulator's clock).

Faults
    fail(method, ...) returns a Fault with `hits` and clear(); clear_faults() ends them all.
        method: a name or a glob. What: error="code", status=503, retry_after=2 (a 429),
        drop=True (takes effect, then hangs up), delay=seconds, hold=True (until cleared);
        after=True lets the call take effect first. When: until cleared, or times=N,
        probability=0.1 (seeded), when=lambda args: ...
    down = True                Every call gets an HTML 503.
    refresh(), go_silent(), drop_connections(), connections       Socket Mode. A frame of 20 KiB
        or more from the app closes its socket.
    set_strays(n)              Slack also counts n sockets that died unnoticed, or that are another
        install's. Each loses its share of the payloads, and only hello's count shows them.

User: dms, ephemerals (lists of messages), modal, home, and these coroutines
    click(surface, label, near=None)   On a message, a modal, Home, or an older copy() of one.
    choose(surface, option, near=None) In a menu outside an input block.
    sees_modal(containing="")          Waits for the modal and returns it.
    submit({label: value}, modal=None) Options by their text, several in a list, people as User,
        conversations as Channel, None to clear (which radio buttons do not allow). Gives a
        Submission: errors by label, and the modal that is now on top.
    close_modal(), open_home(wait=True), command("/name", text, channel=None)
    They return after the app's ack, raise NoAck without one in 3 s of real time, and raise
    StoryError for what a person could not do. Deactivated people can still act, as a click may be
    in flight. Acting outside a modal dismisses it. A command's reply also joins `ephemerals`.

Message and View are live: they show the present state, and copy() keeps one.
    text        All that is visible, with mentions as @name and dates as their fallback.
    buttons     Labels. `blocks` is the JSON.
    links       The address of every live link, link button and image.
    images      The File of each image block with a `slack_file`.
    languages   The `language` of preformatted text.
    Message: ts, thread_ts, channel, replies, fallback (the top-level text), history (earlier
        copies), unfurls, delete(), and `notified`: the ids of the people whom it mentions, through
        groups and broadcasts too, with each group's id and "@here", "@channel" or "@everyone".
        Slack notifies only on posting: `pinged` is `notified` as first posted.
        A channel's `messages` include thread replies. A shared upload is a message with `files`,
        whose content is part of its text. A deleted message with replies keeps its permalink.
    View: title, submit_label, callback_id, private_metadata, and `inputs`, by label, each with
        kind, value, options, optional and hint.

The page's side panel is the host's to fill: panel.title, panel.intro, panel.button(label,
async_callback, about="", hints=[Hint(person, place, text)]) and panel.log(text, state, key=None),
where state is "info", "waiting", "ok" or "failed", and a waiting line gives way to the next with
its key. Pressing a button whose callback still runs only shows its hints.
`/?as=ana&in=finance` opens the page as that person in that channel, or in "dm" or "home".
"""

from slack_sim.directory import Group
from slack_sim.errors import NoAck, StoryError
from slack_sim.faults import Fault
from slack_sim.files import File
from slack_sim.gateway import Call
from slack_sim.inputs import Input
from slack_sim.messages import Channel, Message
from slack_sim.methods import SCOPES
from slack_sim.panel import Hint
from slack_sim.people import Submission, User
from slack_sim.server import Slack
from slack_sim.views import View

__all__ = [
    "SCOPES",
    "Call",
    "Channel",
    "Fault",
    "File",
    "Group",
    "Hint",
    "Input",
    "Message",
    "NoAck",
    "Slack",
    "StoryError",
    "Submission",
    "User",
    "View",
]
