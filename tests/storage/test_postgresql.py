"""Managed PostgreSQL as its providers hand it out: over real TLS, and behind a real PgBouncer."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import make_url, text

from bot.errors import StorageError
from bot.request_store.store import open_database
from chaos.postgresql import Cluster, free_port
from tests.harness import Signoff

IS_ENCRYPTED = text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


def self_signed(path):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    name = ["-subj", "/CN=db", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "-", "-out", "-"]
    path.write_bytes(
        subprocess.run([*command.split(), *name, *files], check=True, capture_output=True).stdout
    )
    return path


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls") / "server.pem")


@pytest.fixture(scope="module")
def tls_url(postgresql, certificate):
    with Cluster(durable=False, tls=certificate) as cluster, cluster.database() as url:
        yield url


@pytest.fixture(autouse=True)
def system_trusts_the_server(monkeypatch, tmp_path, certificate):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))


VERIFYING = [
    "sslmode=verify-full",
    "sslrootcert=system",
    "sslmode=verify-full&sslrootcert=system",
    "sslmode=require&channel_binding=require",
]
ENCRYPTING = ["sslmode=require", "ssl=require", "ssl=true", "ssl=true&sslmode=disable"]


@pytest.mark.parametrize(
    "options",
    [
        *VERIFYING,
        *ENCRYPTING,
        "sslmode=require&keepalives=1&keepalives_idle=30&gssencmode=disable&connect_timeout=10",
        "channel_binding=prefer&application_name=mine&options=-c%20search_path%3Dpublic",
    ],
)
async def test_a_providers_url_connects_over_tls(tls_url, options):
    url = f"{tls_url.replace('postgresql:', 'postgres:')}?{options}"
    async with open_database(url, create=True) as database:
        assert await database.read(IS_ENCRYPTED) == [(True,)]
        assert bool(database.warning) == ("channel_binding=require" in options)


@pytest.mark.parametrize("options", VERIFYING)
async def test_a_certificate_that_nobody_vouches_for_is_refused(
    tls_url, options, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(self_signed(tmp_path / "other.pem")))
    with pytest.raises(StorageError, match=r"certificate does not verify.*sslrootcert"):
        async with open_database(f"{tls_url}?{options}", create=True):
            pass


async def test_a_named_root_is_the_only_one_trusted(tls_url, tmp_path):
    root = self_signed(tmp_path / "other.pem")
    with pytest.raises(StorageError, match="certificate does not verify"):
        async with open_database(f"{tls_url}?sslmode=verify-full&sslrootcert={root}", create=True):
            pass


async def test_a_certificate_for_another_name_is_refused(tls_url):
    url = tls_url.replace("127.0.0.1", "localhost")
    with pytest.raises(StorageError, match="mismatch"):
        async with open_database(f"{url}?sslrootcert=system", create=True):
            pass


@pytest.mark.parametrize(
    "demand", [*VERIFYING, *ENCRYPTING, "gssencmode=require", "ssl=requier", "channel_binding=on"]
)
async def test_a_url_that_demands_protection_never_connects_without(postgresql_url, demand):
    with pytest.raises(StorageError, match=r"SSL|GSSAPI|Correct the URL"):
        async with open_database(f"{postgresql_url}?{demand}", create=True):
            pass


@contextmanager
def pgbouncer(direct_url, mode):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed.")
    url, port = make_url(direct_url), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text(f'"{url.username}" "{url.password}"')
        (folder / "ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port}\n[pgbouncer]\npool_mode = {mode}\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = plain\nauth_file = {folder / 'users'}\n"
            "log_connections = 0\nlog_disconnections = 0\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # it refuses root
        with subprocess.Popen(
            [program, folder / "ini"], user=user, stderr=subprocess.PIPE
        ) as pooler:
            try:
                assert any(b"process up" in line for line in pooler.stderr)
                yield url.set(port=port).render_as_string(hide_password=False)
            finally:
                pooler.kill()


async def test_it_serves_durably_behind_a_pooler_in_session_mode(postgresql_url, tmp_path):
    async with open_database(postgresql_url, create=True) as direct, direct.transaction() as sql:
        await sql.execute(
            text(f"ALTER DATABASE {direct.url.database} SET synchronous_commit = off")
        )
    with pgbouncer(postgresql_url, "session") as url:
        async with Signoff(tmp_path, url) as signoff:
            for _ in range(2):  # the second server gets the lease, and connections that were used
                request = await signoff.ask()
                await signoff.ana.click(await signoff.card(request), "Approve")
                assert await signoff.status(request) == "approved"
                assert await signoff.sql("SHOW synchronous_commit") == [("on",)]
                await signoff.restart()


async def test_a_pooler_in_transaction_mode_is_refused(postgresql_url):
    with (
        pgbouncer(postgresql_url, "transaction") as url,
        pytest.raises(StorageError, match="pool_mode=session"),
    ):
        async with open_database(url, create=True):
            pass
