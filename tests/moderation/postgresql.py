"""A real PostgreSQL on loopback, in a folder of its own."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from tests.servers import PATIENCE_S, free_port, wait_until

_INSTALLED = Path(__file__).resolve().parents[2] / ".tools" / "postgresql" / "bin"
_PASSWORD = "password-of-the-database"


def find_programs():
    """The folder of the server's programs: from `make test`, from Debian, or on PATH."""
    folders = [_INSTALLED, *sorted(Path("/usr/lib/postgresql").glob("*/bin"))]
    initdb = shutil.which("initdb", path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))
    if initdb is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("PostgreSQL is not installed; `make test` installs it with micromamba")
    return Path(initdb).resolve().parent


class PostgreSQL:
    def __init__(self, folder):
        self.programs, self._folder, self._port = find_programs(), folder, free_port()
        self._names = (f"test_{number}" for number in itertools.count())
        # PostgreSQL refuses to run as root.
        self._options = {"cwd": folder, **({"user": "nobody"} if os.geteuid() == 0 else {})}
        if "user" in self._options:
            shutil.chown(folder, "nobody")
        (folder / "password").write_text(_PASSWORD)
        settings = ["-U", "comity", "--pwfile=password", "--auth=md5", "-E", "UTF8", "--no-locale"]
        command = [self.programs / "initdb", "-D", "data", "--no-sync", *settings]
        done = subprocess.run(command, capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stderr

    def url(self, name):
        return f"postgresql://comity:{_PASSWORD}@127.0.0.1:{self._port}/{name}"

    def new_database(self):
        name = next(self._names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        log = self._folder / "log"
        address = ["-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
        with log.open("ab") as sink:
            # No test cuts the power, and flushing every new database's files takes long.
            command = [self.programs / "postgres", "-D", "data", "-c", "fsync=off", *address]
            self._process = subprocess.Popen(command, stdout=sink, stderr=sink, **self._options)

        def answers():
            assert self._process.poll() is None, log.read_text()
            with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
                return True

        wait_until(answers)

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # Which does not wait for the clients to leave.
        self._process.wait(PATIENCE_S)

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


@contextmanager
def running_postgresql():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="comity-postgresql-") as folder:
        server = PostgreSQL(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
