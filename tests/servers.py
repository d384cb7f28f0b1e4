"""Throwaway servers on loopback, for the tests and the benchmarks."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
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
    def database(self):
        import psycopg

        name = f"writegate_{os.getpid()}_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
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


@contextmanager
def nats_server():
    program = shutil.which("nats-server", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        raise Missing("nats-server is not installed")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        words = [program, "-js", "-a", "127.0.0.1", "-p", str(port), "-sd", folder]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as server:
            try:
                wait_for_port(port)
                yield f"nats://127.0.0.1:{port}"
            finally:
                server.kill()


def wait_for_port(port):
    for _ in range(400):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")
