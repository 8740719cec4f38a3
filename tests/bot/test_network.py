"""A failure on the way to Slack is named. Every host here is a mock on loopback."""

import asyncio
import socket
import ssl
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest
from aiohttp.abc import AbstractResolver
from structlog.testing import capture_logs

from bot.clock import Clock
from bot.errors import SlackFault
from bot.slack.api import SlackApi


class NoNames(AbstractResolver):
    async def resolve(self, host, port=0, family=0):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    async def close(self):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@asynccontextmanager
async def answering(status, tls=None):
    """The port of a server that gives one answer to everything."""

    async def answer(reader, writer):
        await reader.read(1)
        writer.write(f"HTTP/1.1 {status} No\r\nContent-Length: 0\r\n\r\n".encode())
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server:
        yield server.sockets[0].getsockname()[1]


async def failure(url):
    """The code of two calls that fail, and are logged once."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(resolver=NoNames())) as http:
        slack = SlackApi("token", url, http, Clock())
        with capture_logs() as logs:
            for _ in range(2):
                with pytest.raises(SlackFault) as raised:
                    await slack.call("auth.test")
    (line,) = logs
    assert line["remedy"] in raised.value.remedy()
    assert "hunter2" not in str(line)
    assert not raised.value.permanent
    return raised.value.code


def self_signed(file):
    pytest.importorskip("cryptography", reason="cryptography is missing: run `make everything`")
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=mock")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    secret = key.private_bytes(pem, form, serialization.NoEncryption())
    file.write_bytes(secret + draft.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


async def test_an_untrusted_certificate(tmp_path):
    async with answering(200, self_signed(tmp_path / "mock.pem")) as port:
        assert await failure(f"https://127.0.0.1:{port}/api/") == "bad_certificate"


async def test_a_port_that_speaks_no_tls():
    async with answering(400) as port:
        assert await failure(f"https://127.0.0.1:{port}/api/") == "tls_failed"


async def test_an_unknown_name():
    assert await failure("https://slack.invalid/api/") == "dns_failed"


@pytest.mark.parametrize("prefix", ["", "http://", "ana:hunter2@"])
@pytest.mark.parametrize(("status", "code"), [(407, "proxy_needs_login"), (403, "proxy_refused")])
async def test_a_proxy_that_refuses(monkeypatch, prefix, status, code):
    async with answering(status) as port:
        monkeypatch.setenv("HTTPS_PROXY", f"{prefix}127.0.0.1:{port}")
        assert await failure("https://slack.invalid/api/") == code


@pytest.mark.parametrize("proxy", ["proxy.invalid:3128", "http://proxy.invalid:port"])
async def test_a_proxy_that_cannot_be_found_is_not_blamed_on_slack(monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    assert await failure("https://slack.invalid/api/") == "proxy_unreachable"
