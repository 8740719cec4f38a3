"""What every call passes on its way to a method: the record, faults, tokens and rate limits."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web
from pydantic_core import from_json, to_json

from slack_sim.errors import Json, Refusal
from slack_sim.faults import CHANNEL_POSTS, Fault, RateLimiter
from slack_sim.methods import METHODS, destination, respond
from slack_sim.workspace import Workspace

JSON_ARGUMENTS = ("blocks", "view", "metadata", "message", "files")
TEXT_ARGUMENTS = ("channel", "ts", "thread_ts", "text", "user", "user_id", "users", "trigger_id")


@dataclass(slots=True)
class Call:
    method: str
    args: Json
    at: float
    error: str | None = None
    """Slack's error code, "http_503" and the like, or "dropped"."""


class Gateway:
    def __init__(self, slack: Workspace, *, rate_limits: bool, keep_calls: bool) -> None:
        self._slack = slack
        self._limiter = RateLimiter(slack.now)
        self.rate_limits = rate_limits
        self.keep_calls = keep_calls
        self.calls: list[Call] = []
        self.counts: Counter[str] = Counter()
        self.faults: list[Fault] = []
        self.down = False

    async def serve_api(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        response = await self._serve(request, name, lambda args: self._run(name, bearer, args))
        response.headers["x-oauth-scopes"] = ",".join(self._slack.scopes)
        return response

    async def serve_response_url(self, request: web.Request) -> web.Response:
        slack, key = self._slack, request.match_info["key"]
        return await self._serve(request, "response_url", lambda args: respond(slack, key, args))

    async def serve_upload(self, request: web.Request) -> web.Response:
        files, key, content = self._slack.files, request.match_info["key"], await request.read()
        return await self._serve(request, "upload_url", lambda _: files.receive(key, content))

    async def _serve(
        self, request: web.Request, name: str, run: Callable[[Json], Json]
    ) -> web.Response:
        call = Call(name, {}, self._slack.now())
        try:
            call.args = {} if name == "upload_url" else await _arguments(request)
            return await self._answer(request, call, run)
        except Refusal as refusal:
            call.error = refusal.code
            self._slack.recent_refusals.append(f"{name}: {refusal}")
            return _refusal_response(name, refusal)
        finally:
            self.counts[name] += 1
            if self.keep_calls:
                self.calls.append(call)
            self._slack.changed()

    async def _answer(
        self, request: web.Request, call: Call, run: Callable[[Json], Json]
    ) -> web.Response:
        if self.down:
            raise Refusal("http_503", status=503)
        faults = (f for f in self.faults if f.strikes(call.method, call.args, self._slack.random))
        fault = next(faults, None)
        if fault is None:
            return _json_response({"ok": True, **run(call.args)})
        result = run(call.args) if fault.after or fault.drop else None
        self._slack.changed()
        await fault.stall()
        if fault.drop and request.transport:
            call.error = "dropped"
            request.transport.abort()
        if fault.retry_after is not None:
            raise Refusal("ratelimited", retry_after=fault.retry_after)
        if fault.status:
            raise Refusal(f"http_{fault.status}", status=fault.status)
        if fault.error:
            raise Refusal(fault.error)
        return _json_response({"ok": True, **(run(call.args) if result is None else result)})

    def _run(self, name: str, bearer: str, args: Json) -> Json:
        slack, token = self._slack, bearer or args.get("token")
        if name not in METHODS:
            raise Refusal("unknown_method")
        if token not in (slack.bot_token, slack.app_token) and (token or name != "blocks.validate"):
            raise Refusal("invalid_auth" if token else "not_authed")
        if (token == slack.app_token) != (name == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")
        if self.rate_limits:
            rates = {name: METHODS[name].rate}
            if name == "chat.postMessage":
                rates[destination(slack, args.get("channel", ""))] = CHANNEL_POSTS
            if wait := self._limiter.take(rates):
                raise Refusal("ratelimited", retry_after=wait)
        return METHODS[name](slack, args)


async def _arguments(request: web.Request) -> Json:
    args: Json = dict(request.query)
    try:
        if request.content_type == "application/json":
            args |= from_json(await request.read() or b"{}")
        else:
            args |= await request.post()
        for name in JSON_ARGUMENTS:
            if isinstance(args.get(name), str):
                args[name] = from_json(args[name])
    except (ValueError, TypeError) as error:
        raise Refusal("invalid_json", str(error)) from None
    args = {name: value for name, value in args.items() if value is not None}
    for name in TEXT_ARGUMENTS:
        if not isinstance(args.get(name, ""), str):
            raise Refusal("invalid_arguments", f"must provide a string [json-pointer:/{name}]")
    return args


def _json_response(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=to_json(body), status=status, content_type="application/json")


def _refusal_response(name: str, refusal: Refusal) -> web.Response:
    if status := refusal.body.get("status"):
        return web.Response(status=status, text="<h1>Server error</h1>", content_type="text/html")
    if refusal.code == "ratelimited":
        response = _json_response({"ok": False, "error": refusal.code}, 429)
        response.headers["Retry-After"] = str(refusal.body.get("retry_after", 1))
        return response
    if name in ("response_url", "upload_url"):
        return _json_response(refusal.body, 404 if refusal.code.endswith("_url") else 400)
    return _json_response(refusal.body)
