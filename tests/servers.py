"""Throwaway servers on loopback, for the tests and the benchmarks."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit


class Missing(Exception):
    """A server's program is not installed."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := (debian and str(debian[-1])) or shutil.which(name):
        return found
    raise Missing(f"PostgreSQL's {name} is not installed")


class Postgres:
    """A server that hands out empty databases. Only one started here can be restarted."""

    def __init__(self, url, control=None):
        self.url, self.control = url, control
        self._numbers = itertools.count()

    @contextmanager
    def database(self, encoding="UTF8"):
        import psycopg

        name = f"writegate_{os.getpid()}_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as admin:
            locale = "" if encoding == "UTF8" else "LOCALE 'C'"
            kind = f"TEMPLATE template0 ENCODING '{encoding}' {locale}"
            admin.execute(f"CREATE DATABASE {name} {kind}")
        try:
            yield urlsplit(self.url)._replace(path=f"/{name}").geturl()
        finally:
            with psycopg.connect(self.url, autocommit=True) as admin:
                admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def postgres(*, own=False):
    if not own and (url := os.environ.get("WRITEGATE_TEST_POSTGRES")):
        yield Postgres(url)
        return
    initdb, pg_ctl, port = postgres_program("initdb"), postgres_program("pg_ctl"), free_port()
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*words):
            subprocess.run(words, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def control(*words):
            options = f"-p {port} -h 127.0.0.1 -k {folder}"
            run(pg_ctl, "-D", "data", "-l", "log", "-o", options, "-w", *words)

        run(initdb, "-D", "data", "-U", "gate", "-A", "trust", "-E", "UTF8", "--no-sync")
        control("start")
        try:
            yield Postgres(f"postgresql://gate@127.0.0.1:{port}/postgres", control)
        finally:
            control("-m", "immediate", "stop")


def system_program(name):
    if found := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"):
        return found
    raise Missing(f"{name} is not installed")


@contextmanager
def nats_server(folder=None):
    """A server that keeps its streams in `folder`, if one is given."""
    program = system_program("nats-server")
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch:
        words = [program, "-js", "-a", "127.0.0.1", "-p", str(port), "-sd", folder or scratch]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as server:
            try:
                wait_for_port(port)
                yield f"nats://127.0.0.1:{port}"
            finally:
                server.terminate()


@contextmanager
def pgbouncer(url):
    """A pooler in session mode before a test's database. It yields the URL to use instead."""
    program = system_program("pgbouncer")
    parts = urlsplit(url)
    port = free_port()
    password = f"password={parts.password}" if parts.password else ""
    settings = [
        "[databases]",
        f"* = host={parts.hostname} port={parts.port or 5432} user={parts.username} {password}",
        "[pgbouncer]",
        "listen_addr = 127.0.0.1",
        f"listen_port = {port}",
        "unix_socket_dir =",
        "auth_type = any",
    ]
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        config = Path(folder, "pgbouncer.ini")
        config.write_text("\n".join(settings) + "\n")
        with subprocess.Popen([program, config], user=user, stderr=subprocess.DEVNULL) as pooler:
            try:
                wait_for_port(port)
                yield parts._replace(netloc=f"{parts.username}@127.0.0.1:{port}").geturl()
            finally:
                pooler.kill()


def wait_for_port(port):
    for _ in range(400):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


class Relay:
    """Passes connections on to a test's server, until `freeze` silences those made so far."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._server = (parts.hostname, parts.port or 5432)
        self._listener = socket.create_server(("127.0.0.1", 0))
        user, at, _ = parts.netloc.rpartition("@")
        port = self._listener.getsockname()[1]
        self.url = parts._replace(netloc=f"{user}{at}127.0.0.1:{port}").geturl()
        #: Set once something has been sent into a frozen connection.
        self.swallowed = threading.Event()
        self._sockets = []
        self._frozen = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def freeze(self):
        self._frozen = set(self._sockets)

    def close(self):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(self._server)
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source in self._frozen:
                    self.swallowed.set()
                else:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
