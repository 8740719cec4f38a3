"""The log names requests and faults, and repeats nothing that it was sent."""

import asyncio
import io
import json
import logging
import os
import sqlite3
import sys
import warnings

import pytest
import structlog

from handlers import logs
from tests.handlers.api.support import act, approve, assert_problem, claim, opened, raw, submit

WORD = "marmot"


@pytest.fixture(params=["json", "text"])
def log(request, tmp_path, monkeypatch):
    """Starts the server's log, at its most talkative, and gives a function that reads it."""
    path = tmp_path / "log"

    def start(stream=None):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream or file)
            logs.configure("debug", request.param)
        structlog.configure(cache_logger_on_first_use=False)
        return read

    def read():
        text = path.read_text()
        if request.param == "json":
            assert all(json.loads(line)["timestamp"] for line in text.splitlines())
        assert WORD not in text
        return text

    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.root, "handlers", [])
    with path.open("w") as file:
        yield start
    logging.captureWarnings(False)
    structlog.reset_defaults()


def line_with(text, *words):
    return any(all(word in line for word in words) for line in text.splitlines())


async def test_each_step_names_its_request_and_holds_no_content(signoff, listener, log):
    read = log()
    key = await signoff.add_key("shop", f"{listener.url}/{WORD}")
    signoff.key, listener.statuses = key["key"], [500]
    signoff.slack.fail("chat.postMessage", status=503, times=1)
    texts = dict.fromkeys(("action", "question", "goal", "run_id", "checkpoint"), WORD)
    request = await submit(signoff, texts | {"args": {WORD: WORD}}, WORD)
    await claim(signoff, await approve(signoff, request))
    await act(signoff, request, "outcome", {"status": "failed", "detail": WORD})
    await act(signoff, await signoff.ask(), "cancel", {"reason": WORD})
    await signoff.delivered()
    text = read()
    for step in ("requested", "voted", "resolved", "claimed", "reported"):
        assert line_with(text, step, request["id"], "shop")
    assert line_with(text, "callback", "req_", "HTTP 500")
    for secret in (key["key"], key["callback_secret"], signoff.slack.bot_token):
        assert secret not in text


@pytest.mark.parametrize("transport", ["http"])
async def test_bad_calls_leave_nothing_of_themselves(signoff, log):
    read, word = log(), WORD.encode()
    form = b"Content-Type: application/x-www-form-urlencoded"
    for line, headers, body in (
        (b"POST /v1/requests", [b"Cookie: %b\0" % word], b""),
        (b"POST /v1/requests", [b"Cookie: " + word * 2000], b""),
        (b"GET /%b x" % word, [], b""),
        (b"POST /v1/requests", [], b'{"action": %b}' % word),
        (b"POST /slack/events", [], b'{"type": "%b"}' % word),
        (b"POST /slack/events", [form], b"payload=" + word),
    ):
        assert 400 <= (await raw(signoff, line, *headers, body=body))[0] < 500
    chunked = b"Transfer-Encoding: chunked"
    async with opened(signoff, b"POST /v1/requests", chunked, body=word + b"\r\n") as reply:
        assert (await reply())[0] == 400
    assert "error" not in read()


async def test_a_fault_is_located_but_not_quoted(signoff, log, monkeypatch):
    def broken(change, reason):
        try:
            int(reason)
        except ValueError as error:
            raise ExceptionGroup(reason, [KeyError(reason), OSError(28, reason)]) from error

    read, request = log(), await signoff.ask()
    monkeypatch.setattr("bot.core.claims.cancel", broken)
    reply = await act(signoff, request, "cancel", {"reason": WORD})
    assert_problem(reply, 500, "internal")
    assert WORD not in reply["detail"]
    assert line_with(text := read(), "A call failed", request["id"])
    for part in ("in broken", "int(reason)", "ValueError", "KeyError", "OSError (ENOSPC)"):
        assert part in text


async def test_a_fault_in_a_click_is_not_quoted(signoff, log, monkeypatch):
    async def broken(*_):
        raise sqlite3.DataError(WORD)

    read, card = log(), await signoff.card(await signoff.ask(WORD))
    monkeypatch.setattr("bot.services.for_reviewers.reviews.ReviewService.act", broken)
    await signoff.ana.click(card, "Approve")
    await signoff.told(signoff.ana, "went wrong")
    assert "sqlite3.DataError" in read()


@pytest.mark.filterwarnings("always")
async def test_libraries_say_where_but_not_what(log):
    read, error = log(), ValueError(WORD)
    logging.getLogger("bolt").error(f"Failed to run a listener (error: {error})", exc_info=error)
    logging.getLogger("slack_sdk.web").warning("Cannot send %s", WORD)
    logging.getLogger("slack_sdk.web").debug(WORD)
    asyncio.get_running_loop().call_exception_handler({"message": WORD, "exception": error})
    warnings.warn(WORD, stacklevel=1)
    sys.excepthook(ValueError, error, None)
    text = read()
    for words in (("bolt", "test_logs.py"), ("Cannot send %s",), ("asyncio",), ("py.warnings",)):
        assert line_with(text, *words)
    assert text.count("ValueError") == 3


async def test_a_log_that_cannot_be_written_stops_nothing(signoff, log):
    reader, writer = os.pipe()
    os.close(reader)
    with io.TextIOWrapper(io.FileIO(writer, "w"), write_through=True) as closed:
        log(closed)
        assert (await approve(signoff, await signoff.ask()))["status"] == "approved"
        log()
