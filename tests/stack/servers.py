"""Throwaway PostgreSQL and Redis servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.sites import Process


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_programs():
    """The folder of PostgreSQL's server programs, which Debian keeps off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(initdb).resolve().parent for initdb in found if initdb), None)


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="blotto-server-"))
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self):
        self.process.stop(self.stop_signal)


class Postgres(Server):
    stop_signal = signal.SIGINT  # The fast shutdown, which does not wait for clients.

    def __init__(self, *, durable=False):
        super().__init__()
        self.fsync = "on" if durable else "off"
        self.programs = postgres_programs()
        self.migrated = None  # An empty site's database, which is quicker to copy than to make.
        self.options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        initdb = [self.programs / "initdb", "-D", "data", "-U", "blotto", "-A", "trust", "-N"]
        initdb += ["-E", "UTF8", "--locale", "C.UTF-8"]
        subprocess.run(initdb, check=True, capture_output=True, **self.options)

    def start(self):
        command = [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", ""]
        command += ["-p", str(self.port), "-c", f"fsync={self.fsync}"]
        self.process = Process(command, self.folder / "log", **self.options)
        self.process.wait_for_line("ready to accept connections")

    def url(self, database="postgres"):
        return f"postgres://blotto@127.0.0.1:{self.port}/{database}"

    def new_database(self, copy_of=None):
        """Its URL. ``copy_of`` is the URL of one that nobody is connected to."""
        template = copy_of.rpartition("/")[2] if copy_of else "template1"
        name = f"blotto_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


class Redis(Server):
    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = Process(command, self.folder / "log", cwd=self.folder)
        self.process.wait_for_line("Ready to accept connections")

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"
