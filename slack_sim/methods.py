"""The Web API's methods."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from slack_sim.directory import Account, Group
from slack_sim.errors import Json, Refusal
from slack_sim.faults import SPECIAL, TIER_2, TIER_3, TIER_4, Rate
from slack_sim.messages import Channel, Message
from slack_sim.surfaces import is_on
from slack_sim.validation import accept_blocks, accept_view
from slack_sim.views import View
from slack_sim.workspace import Member, Workspace

MAX_UPDATE_BYTES = 4000
READ_SCOPES = {
    "public_channel": "channels:read",
    "private_channel": "groups:read",
    "im": "im:read",
    "mpim": "mpim:read",
}
BY_TYPE = "the scope in READ_SCOPES for each type of conversation that is read"

T = TypeVar("T")
Handler = Callable[[Workspace, Json], Json]


@dataclass(frozen=True)
class Method:
    handler: Handler
    rate: Rate
    scope: str | None
    required: tuple[str, ...]

    def __call__(self, slack: Workspace, args: Json) -> Json:
        if self.scope and self.scope != BY_TYPE:
            _need(slack, self.scope)
        for name in self.required:
            if not args.get(name):
                raise Refusal("invalid_arguments", f"missing required field: {name}")
        return self.handler(slack, args)


METHODS: dict[str, Method] = {}


def method(
    name: str, rate: Rate, scope: str | None = None, required: tuple[str, ...] = ()
) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        METHODS[name] = Method(handler, rate, scope, required)
        return handler

    return register


@method("auth.test", SPECIAL)
def auth_test(slack: Workspace, args: Json) -> Json:
    return {
        "url": f"{slack.url}/",
        "team": "Local stand-in",
        "team_id": slack.team_id,
        "user": slack.bot.name,
        "user_id": slack.bot_user_id,
        "bot_id": slack.bot_id,
        "is_enterprise_install": False,
    }


@method("apps.connections.open", TIER_3)
def open_connection(slack: Workspace, args: Json) -> Json:
    return {"url": slack.transport.socket_url()}


@method("chat.postMessage", SPECIAL, "chat:write", ("channel",))
def post_message(slack: Workspace, args: Json) -> Json:
    message = slack.post(_writable(slack, args["channel"]), args)
    return {"channel": message.channel.id, "ts": message.ts, "message": message.to_json()}


@method("chat.postEphemeral", TIER_4, "chat:write", ("channel", "user"))
def post_ephemeral(slack: Workspace, args: Json) -> Json:
    channel, user = _writable(slack, args["channel"]), slack.users.get(args["user"])
    if user is None or user.deleted or user not in channel.members:
        raise Refusal("user_not_in_channel")
    return {"message_ts": slack.post(channel, args, only=user).ts}


@method("chat.update", TIER_3, "chat:write", ("channel", "ts"))
def update_message(slack: Workspace, args: Json) -> Json:
    message = _found(_channel(slack, args["channel"]).by_ts.get(args["ts"]))
    if message.channel.archived:
        raise Refusal("is_inactive")
    if len(args.get("text", "").encode()) > MAX_UPDATE_BYTES:
        raise Refusal("msg_too_long")
    message.update(args)
    return {
        "channel": message.channel.id,
        "ts": message.ts,
        "text": message.fallback,
        "message": message.to_json(),
    }


@method("chat.getPermalink", SPECIAL, None, ("channel", "message_ts"))
def get_permalink(slack: Workspace, args: Json) -> Json:
    message = _found(_channel(slack, args["channel"]).locate(args["message_ts"]))
    permalink = f"{slack.url}/archives/{message.channel.id}/p{message.ts.replace('.', '')}"
    return {"channel": message.channel.id, "permalink": permalink}


@method("conversations.open", TIER_3, "im:write", ("users",))
def open_conversation(slack: Workspace, args: Json) -> Json:
    user = _user(slack, args["users"])
    if user.deleted or user.bot:
        raise Refusal("user_disabled" if user.deleted else "cannot_dm_bot")
    return {"channel": {"id": user.dm.id}}


@method("conversations.info", TIER_3, BY_TYPE, ("channel",))
def conversation_info(slack: Workspace, args: Json) -> Json:
    return {"channel": _channel_json(_readable(slack, args["channel"]))}


@method("conversations.members", TIER_4, BY_TYPE, ("channel",))
def conversation_members(slack: Workspace, args: Json) -> Json:
    members = _members(slack, _readable(slack, args["channel"]))
    return _page(slack, args, "members", members, lambda user: user.id)


@method("conversations.list", TIER_2, BY_TYPE)
def list_conversations(slack: Workspace, args: Json) -> Json:
    return _page(slack, args, "channels", _listed(slack, args), _channel_json)


@method("users.conversations", TIER_3, BY_TYPE)
def list_joined(slack: Workspace, args: Json) -> Json:
    user = _user(slack, args.get("user", slack.bot_user_id))
    joined = [channel for channel in _listed(slack, args) if user in _members(slack, channel)]
    return _page(slack, args, "channels", joined, _joined_json)


def _listed(slack: Workspace, args: Json) -> list[Channel]:
    kinds = [kind.strip() for kind in args.get("types", "public_channel").split(",")]
    for kind in kinds:
        if kind not in READ_SCOPES:
            raise Refusal("invalid_types")
        _need(slack, READ_SCOPES[kind])
    if _limit(args) >= 1000:
        raise Refusal("invalid_limit")
    return [
        channel
        for channel in slack.channels.values()
        if _kind(channel) in kinds
        and (channel.bot_joined or not channel.private)
        and not (channel.archived and is_on(args, "exclude_archived"))
    ]


@method("users.info", TIER_4, "users:read", ("user",))
def user_info(slack: Workspace, args: Json) -> Json:
    return {"user": _user_json(slack, _user(slack, args["user"]))}


@method("users.list", TIER_2, "users:read")
def list_users(slack: Workspace, args: Json) -> Json:
    users = [user for user in slack.users.values() if not user.external]
    return _page(slack, args, "members", users, lambda user: _user_json(slack, user))


@method("users.lookupByEmail", TIER_3, "users:read.email", ("email",))
def look_up_user(slack: Workspace, args: Json) -> Json:
    email = args["email"].lower()
    for user in slack.users.values():
        if user.email and user.email.lower() == email and not (user.deleted or user.external):
            return {"user": _user_json(slack, user)}
    raise Refusal("users_not_found")


@method("usergroups.list", TIER_2, "usergroups:read")
def list_groups(slack: Workspace, args: Json) -> Json:
    groups = [g for g in slack.groups.values() if not g.disabled or is_on(args, "include_disabled")]
    return {"usergroups": [_group_json(group, is_on(args, "include_users")) for group in groups]}


@method("usergroups.users.list", TIER_2, "usergroups:read", ("usergroup",))
def group_members(slack: Workspace, args: Json) -> Json:
    group = slack.groups.get(args["usergroup"])
    if group is None or (group.disabled and not is_on(args, "include_disabled")):
        raise Refusal("no_such_subteam")
    return {"users": [user.id for user in group.members]}


@method("views.open", TIER_4, None, ("trigger_id", "view"))
def open_view(slack: Workspace, args: Json) -> Json:
    return _show(slack, args, push=False)


@method("views.push", TIER_4, None, ("trigger_id", "view"))
def push_view(slack: Workspace, args: Json) -> Json:
    return _show(slack, args, push=True)


@method("views.update", TIER_4, None, ("view",))
def update_view(slack: Workspace, args: Json) -> Json:
    by_id = slack.views.get(args.get("view_id", ""))
    view = by_id or slack.external_ids.get(args.get("external_id", ""))
    if view is None:
        raise Refusal("not_found")
    return _revise(view, args)


@method("views.publish", TIER_4, None, ("user_id", "view"))
def publish_view(slack: Workspace, args: Json) -> Json:
    user = _user(slack, args["user_id"])
    if user.home:
        return _revise(user.home, args)
    user.home = user.new_view("home", args["view"])
    return {"view": user.home.to_json()}


@method("blocks.validate", SPECIAL)
def validate_blocks(slack: Workspace, args: Json) -> Json:
    given = {name: args[name] for name in ("blocks", "message", "view") if name in args}
    if len(given) != 1:
        raise Refusal("invalid_arguments", "give exactly one of blocks, message and view")
    try:
        match given:
            case {"blocks": blocks} | {"message": {"blocks": blocks}}:
                accept_blocks(blocks, slack.files)
            case {"view": {"type": str(kind)} as view}:
                accept_view(view, kind, slack.files)
            case _:
                raise Refusal("incomplete", "a message needs blocks, and a view needs a type")
    except Refusal as refusal:  # this method has codes of its own, and lists the faults apart
        (name,) = given
        pointers = re.findall(r"json-pointer:([\w/]+)", str(refusal)) or [""]
        errors = [{"pointer": each.removeprefix(f"/{name}")} for each in pointers]
        raise Refusal(f"invalid_{name}", errors=errors) from None
    return {}


@method("files.getUploadURLExternal", TIER_4, "files:write", ("filename", "length"))
def start_upload(slack: Workspace, args: Json) -> Json:
    if not str(args["length"]).isdecimal() or not int(args["length"]):
        raise Refusal("invalid_arguments", "must be a positive number [json-pointer:/length]")
    file, url = slack.files.start(args["filename"], int(args["length"]), args.get("snippet_type"))
    return {"file_id": file.id, "upload_url": url}


@method("files.completeUploadExternal", TIER_4, "files:write", ("files",))
def complete_upload(slack: Workspace, args: Json) -> Json:
    named = args["files"]
    if not (isinstance(named, list) and all(isinstance(n, dict) and "id" in n for n in named)):
        raise Refusal("invalid_arguments", "must be objects with an id [json-pointer:/files]")
    files = [slack.files.received(str(each["id"])) for each in named]
    for file, each in zip(files, named, strict=True):
        file.title = each.get("title") or file.name
    if "channel_id" in args:
        channel = _channel(slack, args["channel_id"])
        if not channel.bot_joined:  # chat:write.public does not reach to files
            raise Refusal("not_in_channel")
        comment = {"text": args.get("initial_comment"), "thread_ts": args.get("thread_ts")}
        slack.post(_writable(slack, channel.id), comment, files=files)
    for file in files:
        slack.files.complete(file)
    return {"files": [file.to_json() for file in files]}


def respond(slack: Workspace, key: str, args: Json) -> Json:
    """A post to a response_url."""
    responder = slack.grants.use_response_url(key)
    user, channel = slack.users[responder.user_id], slack.channels[responder.channel_id]
    ephemerals = (m for m in reversed(user.ephemerals) if m.ts == responder.clicked)
    clicked = channel.by_ts.get(responder.clicked or "") or next(ephemerals, None)
    if responder.clicked and is_on(args, "delete_original"):
        _found(clicked).delete()
    elif responder.clicked and is_on(args, "replace_original", True):
        _found(clicked).update(args)
    else:
        slack.reply(user, channel, args)
    return {}


def destination(slack: Workspace, name: str) -> str:
    """The id of the conversation meant by an id, a user's id or a public channel's name."""
    if name in slack.channels:
        return name
    if user := slack.users.get(name):
        return name if user.deleted or user.bot else user.dm.id
    channel = slack.channels.get(slack.id_of(f"#{name.removeprefix('#')}") or "")
    return channel.id if channel and not channel.private else name


def _need(slack: Workspace, scope: str) -> None:
    if scope not in slack.scopes:
        raise Refusal("missing_scope", needed=scope, provided=",".join(slack.scopes))


def _channel(slack: Workspace, channel_id: str) -> Channel:
    channel = slack.channels.get(channel_id)
    if channel is None or (channel.private and not channel.bot_joined):
        raise Refusal("channel_not_found")
    return channel


def _readable(slack: Workspace, channel_id: str) -> Channel:
    channel = _channel(slack, channel_id)
    _need(slack, READ_SCOPES[_kind(channel)])
    return channel


def _writable(slack: Workspace, name: str) -> Channel:
    channel = _channel(slack, destination(slack, name))
    if channel.archived:
        raise Refusal("is_archived")
    if not channel.bot_joined and "chat:write.public" not in slack.scopes:
        raise Refusal("not_in_channel")
    return channel


def _found(message: Message | None) -> Message:
    if message is None:
        raise Refusal("message_not_found")
    return message


def _members(slack: Workspace, channel: Channel) -> list[Account]:
    return [slack.bot, *channel.members] if channel.bot_joined else channel.members


def _user(slack: Workspace, user_id: str) -> Member:
    if user_id not in slack.users:
        raise Refusal("user_not_found")
    return slack.users[user_id]


def _show(slack: Workspace, args: Json, *, push: bool) -> Json:
    trigger = slack.grants.trigger(args["trigger_id"])
    user = slack.users[trigger.user_id]
    if push and not user.modals:
        raise Refusal("not_found", "there is no open modal to push onto")
    modal = user.show(args["view"], push=push)
    trigger.used = True
    return {"view": modal.to_json()}


def _revise(view: View, args: Json) -> Json:
    if args.get("hash", view.hash) != view.hash:
        raise Refusal("hash_conflict")
    view.update(args["view"])
    return {"view": view.to_json()}


def _limit(args: Json) -> int:
    if not str(args.get("limit", 0)).isdecimal():
        raise Refusal("invalid_limit")
    return int(args.get("limit", 0)) or 100


def _page(
    slack: Workspace, args: Json, key: str, items: list[T], to_json: Callable[[T], object]
) -> Json:
    prefix, _, offset = (args.get("cursor") or "from:0").partition(":")
    if prefix != "from" or not offset.isdecimal():
        raise Refusal("invalid_cursor")
    end = int(offset) + min(_limit(args), slack.page_size)
    return {
        key: [to_json(item) for item in items[int(offset) : end]],
        "response_metadata": {"next_cursor": f"from:{end}" if end < len(items) else ""},
    }


def _kind(channel: Channel) -> str:
    return "im" if channel.is_dm else "private_channel" if channel.private else "public_channel"


def _channel_json(channel: Channel) -> Json:
    if channel.is_dm:
        return {"id": channel.id, "is_im": True, "user": channel.members[0].id}
    return {
        "id": channel.id,
        "name": channel.name,
        "is_channel": True,
        "is_im": False,
        "is_private": channel.private,
        "is_archived": channel.archived,
        "is_member": channel.bot_joined,
        "is_ext_shared": any(user.external for user in channel.members),
        "num_members": len(channel.members) + channel.bot_joined,
    }


def _joined_json(channel: Channel) -> Json:
    """Slack does not promise these two fields in this list."""
    return {
        k: v for k, v in _channel_json(channel).items() if k not in ("is_member", "num_members")
    }


def _user_json(slack: Workspace, user: Member) -> Json:
    profile = {"real_name": user.real_name, "display_name": user.name}
    if user.email and "users:read.email" in slack.scopes:
        profile["email"] = user.email
    return {
        "id": user.id,
        "team_id": user.team_id,
        "name": user.name,
        "real_name": user.real_name,
        "deleted": user.deleted,
        "is_bot": user.bot,
        "is_restricted": user.guest,
        "is_ultra_restricted": False,
        "tz": "UTC",
        "tz_offset": 0,
        "profile": profile,
    }


def _group_json(group: Group, with_users: bool) -> Json:
    described: Json = {
        "id": group.id,
        "handle": group.handle,
        "name": group.handle,
        "date_delete": int(group.disabled),
        "user_count": len(group.members),
    }
    return described | ({"users": [user.id for user in group.members]} if with_users else {})


# Every method's scope, and two that no call needs: for slash commands, and to see addresses.
SCOPES = frozenset(
    {"commands", "users:read.email", *READ_SCOPES.values()}
    | {each.scope for each in METHODS.values() if each.scope and each.scope != BY_TYPE}
)
