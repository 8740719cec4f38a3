"""A private PostgreSQL on loopback, for tests, fault runs and benchmarks. It leaves no trace.

with Cluster() as cluster, cluster.database() as url:
    cluster.restart()
"""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Self


class Missing(Exception):
    """PostgreSQL or its driver is not installed."""


class Cluster:
    """`durable=False` turns fsync off: that survives a crash of PostgreSQL, not of the machine.

    `tls` is a PEM file with the server's key and certificate.
    """

    def __init__(self, durable: bool = True, tls: Path | None = None) -> None:
        if not find_spec("asyncpg"):
            raise Missing("asyncpg is not installed: install the `postgres` extra.")
        self._programs = _find_programs()
        self._durable, self._tls = durable, tls
        self._password = secrets.token_hex(16)
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None  # it refuses root
        self.port = free_port()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="signoff-postgresql-"))
            self._folder = Path(folder)
            password = self._folder / "password"
            password.write_text(self._password)
            if self._tls:
                Path(shutil.copy(self._tls, self._folder / "tls.pem")).chmod(0o600)
            if self._owner:
                for path in (self._folder, *self._folder.iterdir()):
                    os.chown(path, self._owner.pw_uid, self._owner.pw_gid)
            self._run("initdb", "-N", "-EUTF8", "--locale=C", "-Apassword", "--pwfile=password")
            stack.callback(self.stop)
            self.start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        """Returns once it takes connections. Does nothing if it already does."""
        if not self._running:
            fsync = "on" if self._durable else "off"
            options = f"-h 127.0.0.1 -p {self.port} -k '' -N 200 -c fsync={fsync}"
            if self._tls:
                options += " -c ssl=on -c ssl_cert_file=../tls.pem -c ssl_key_file=../tls.pem"
            self._run("pg_ctl", "start", "--log=log", "-o", options)

    def stop(self) -> None:
        """Stop as a crash would, so that the next start recovers from the log."""
        if self._running:
            self._run("pg_ctl", "stop", "--mode=immediate")

    def restart(self) -> None:
        self.stop()
        self.start()

    @contextmanager
    def database(self) -> Iterator[str]:
        """The URL of a new, empty database."""
        name = f"signoff_{secrets.token_hex(4)}"
        self._run("createdb", name)
        try:
            yield f"postgresql://signoff:{self._password}@127.0.0.1:{self.port}/{name}"
        finally:
            if self._running:
                self._run("dropdb", "--force", name)

    @property
    def _running(self) -> bool:
        return (self._folder / "data" / "postmaster.pid").exists()

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), *arguments]
        if program == "initdb":
            command.append("--username=signoff")
        done = subprocess.run(
            command,
            cwd=self._folder,
            env={
                "PATH": os.defpath,
                "LC_ALL": "C",
                "PGDATA": str(self._folder / "data"),
                "PGHOST": "127.0.0.1",
                "PGPORT": str(self.port),
                "PGUSER": "signoff",
                "PGPASSWORD": self._password,
            },
            user=self._owner.pw_uid if self._owner else None,
            group=self._owner.pw_gid if self._owner else None,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            log = self._folder / "log"
            told = log.read_text()[-2000:] if log.exists() else ""
            raise RuntimeError(f"{program} failed: {done.stderr}{told}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _find_programs() -> Path:
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    # Debian keeps the server's programs off the PATH.
    for initdb in sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True):
        return initdb.parent
    raise Missing("PostgreSQL is not installed: put its `initdb` on the PATH.")
