"""Play both the client and the server of a proxy, line by line."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

#: A server that is two named pipes. What it reads goes to the test, and what the test writes, out.
PUPPET = ["sh", "-c", "cat from_test & exec cat > to_test"]


class End:
    def __init__(self, reader, writer):
        self.reader = reader
        self.writer = writer

    def write(self, line):
        self.writer.write(line + b"\n")
        self.writer.flush()

    def send(self, *messages):
        for message in messages:
            self.write(json.dumps(message).encode())

    def line(self):
        return self.reader.readline().removesuffix(b"\n")

    def read(self):
        return json.loads(self.line())

    def answer(self, result):
        """Read a request, answer it, and return it."""
        asked = self.read()
        self.send(response(asked["id"], result))
        return asked


def request(request_id, method, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}


def response(request_id, result):
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def call(request_id, tool, **arguments):
    return request(request_id, "tools/call", name=tool, arguments=arguments)


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def told(answer):
    return "\n".join(block["text"] for block in answer["result"]["content"])


def until(condition):
    for _ in range(4000):
        if condition():
            return
        time.sleep(0.005)
    raise AssertionError("it never happened")


@contextmanager
def started(proxy, server, *options):
    with proxy.errors.open("ab") as errors:
        process = subprocess.Popen(
            proxy.command(server, options),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=proxy.environment,
            cwd=proxy.folder,
        )
    with process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def both_ends(proxy, *options):
    """Yield the client's end and the server's. The proxy has exited when the block is over."""
    for name in ("from_test", "to_test"):
        os.mkfifo(proxy.folder / name)
    # Opened for both directions, a named pipe does not wait for a proxy that has failed to start.
    with (
        (proxy.folder / "from_test").open("r+b", buffering=0) as writer,
        os.fdopen(os.open(proxy.folder / "to_test", os.O_RDWR), "rb") as reader,
        started(proxy, PUPPET, *options) as process,
    ):
        client = End(process.stdout, process.stdin)
        client.send(notification("initialized"))
        server = End(reader, writer)
        until(lambda: process.poll() is not None or _has_input(reader))
        assert process.poll() is None, proxy.errors.read_text()
        assert server.read() == notification("initialized")
        yield client, server
        process.stdin.close()
        writer.close()
        assert process.wait() == 0
        assert process.stdout.read() == b""
        assert not _has_input(reader), "the server was sent something that the test did not expect"


def _has_input(reader):
    os.set_blocking(reader.fileno(), False)
    try:
        return bool(reader.peek(1))
    finally:
        os.set_blocking(reader.fileno(), True)
