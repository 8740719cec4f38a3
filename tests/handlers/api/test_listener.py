"""Connections that send no request do not pile up."""

import asyncio

import pytest


@pytest.mark.parametrize("sent", [b"", b"GET /healthz HTTP/1.1\r\nHost: "])
async def test_a_silent_connection_is_closed_and_a_used_one_is_not(signoff, monkeypatch, sent):
    monkeypatch.setattr("handlers.api.listener.SILENT_SECONDS", 0.3)
    await signoff.restart()
    used_in, used_out = await asyncio.open_connection("127.0.0.1", signoff.port)
    silent_in, silent_out = await asyncio.open_connection("127.0.0.1", signoff.port)
    call = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
    used_out.write(call)
    silent_out.write(sent)
    await used_in.readuntil(b'"ok"}')

    assert await asyncio.wait_for(silent_in.read(), 20) == b""
    used_out.write(call)
    assert b" 200 " in await used_in.readuntil(b'"ok"}')
    used_out.close()
    silent_out.close()
