"""A PostgreSQL server of the tests' own, reached only through a socket in its private folder."""

import atexit
import itertools
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import psycopg

from tests.support.tools import unavailable

MISSING = "PostgreSQL's initdb was not found"
# Commits still reach the operating system, so they outlive a crash of the server.
OPTIONS = "-c listen_addresses= -c fsync=off -c full_page_writes=off -c max_connections=300"
CLEAN_UP = 'read _; "$0" -D "$1/data" stop -m immediate; rm -r "$1"'


@cache
def programs():
    """The folder of PostgreSQL's programs, or None. Debian keeps them off PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in installed), default=None)


@cache
def shared_postgres():
    """One server for this process. A test that stops the server makes a `Postgres` of its own."""
    server = Postgres()
    atexit.register(server.close)
    return server


class Postgres:
    def __init__(self):
        if programs() is None:
            unavailable(MISSING)
        # It refuses to run as root, and its own user cannot enter pytest's private folders.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="truegreen-pg-"))
        self._names = (f"truegreen_{number}" for number in itertools.count(1))
        self.is_running = False
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        # Its input closes however this process ends, so not even a killed run leaves a server.
        self._janitor = subprocess.Popen(
            ["sh", "-c", CLEAN_UP, programs() / "pg_ctl", self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            user=self._user,
            start_new_session=True,
        )
        self.start()

    def create_database(self):
        """The address of a new, empty database."""
        name = next(self._names)
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"{OPTIONS} -k {self._folder}")
        self.is_running = True

    def stop(self, mode="immediate"):
        """`immediate` is a crash, and `fast` an orderly shutdown."""
        self._run("pg_ctl", "stop", "-m", mode)
        self.is_running = False

    def restart(self, mode="immediate"):
        self.stop(mode)
        self.start()

    def close(self):
        self._janitor.communicate()
        self.is_running = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _url(self, name):
        return f"postgresql://postgres@/{name}?host={self._folder}"

    def _run(self, program, *arguments):
        result = subprocess.run(
            [programs() / program, "-D", self._folder / "data", *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
