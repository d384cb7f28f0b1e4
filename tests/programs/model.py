"""A mock of Anthropic's Messages API on loopback, which answers as a test's function says."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_numbers = count(1)


class Answer(NamedTuple):
    blocks: list
    stop_reason: str


class Failure(NamedTuple):
    status: int
    kind: str
    message: str


def text(words, stop_reason="end_turn"):
    return Answer([{"type": "text", "text": words}], stop_reason)


def tool_use(name, arguments):
    block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": name, "input": arguments}
    return Answer([block], "tool_use")


@contextmanager
def model(respond):
    """Yield the base URL. `respond` gets a request's JSON, and returns an Answer or a Failure."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.respond = respond
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self._fail(Failure(404, "not_found_error", "The mock has no such path."))
            return
        answer = self.server.respond(request)
        if isinstance(answer, Failure):
            self._fail(answer)
        elif request.get("stream"):
            events = _events(answer, request["model"])
            body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self._send(200, "text/event-stream", body)
        else:
            self._send(200, "application/json", json.dumps(_message(answer, request["model"])))

    def log_message(self, *_):
        pass

    def _fail(self, failure):
        error = {"type": "error", "error": {"type": failure.kind, "message": failure.message}}
        self._send(failure.status, "application/json", json.dumps(error))

    def _send(self, status, kind, body):
        content = body.encode()
        with suppress(ConnectionError):  # a test may have ended the client meanwhile
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("x-should-retry", "false")
            self.end_headers()
            self.wfile.write(content)


def _message(answer, model):
    return {
        "id": f"msg_{next(_numbers)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": answer.blocks,
        "stop_reason": answer.stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": 10, "output_tokens": 10},
    }


def _events(answer, model):
    yield {"type": "message_start", "message": _message(Answer([], None), model)}
    for index, block in enumerate(answer.blocks):
        if block["type"] == "text":
            start = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": answer.stop_reason, "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}
