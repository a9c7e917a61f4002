"""A real HTTP server on loopback that speaks Jev's wire format, with answers that a test chooses."""

import json
import threading
import time
from compression import gzip, zlib, zstd
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_DECOMPRESSORS = {
    "identity": bytes,
    "gzip": gzip.decompress,
    "deflate": zlib.decompress,
    "zstd": zstd.decompress,
}


@dataclass
class Raw:
    """A reply as it goes on the wire. `act` takes over the connection, to reset it, hang or drip."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    act: object = None


def wire_answer(question, value):
    """From a number: P(yes) for a noul, the mass on the first option, or the mass on the top level."""
    if isinstance(value, dict):
        return value
    if question["type"] == "noul":
        return {"type": "noul", "noul": value}
    rest = round(1 - value, 6)
    if question["type"] == "choice":
        first, *middle, last = question["criteria"]
        spread = {first: value, **dict.fromkeys(middle, 0), last: rest}
        return {
            "type": "choice",
            "choice": max(spread, key=spread.get),
            "probabilities": spread,
            "confidence": abs(value - rest),
        }
    top = len(question["criteria"]) - 1
    spread = {str(level): value if level == top else rest if level == 0 else 0 for level in range(top + 1)}
    legend = dict(zip(spread, question["criteria"], strict=True))
    return {
        "type": "score",
        "score": top * value,
        "probabilities": spread,
        "legend": legend,
        "confidence": abs(value - rest),
    }


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # the bodies, parsed
        self.seen = []  # each request's path and headers
        self.latency = 0
        self.model = None  # the one served; by default, the one asked for
        self.answers = {}  # by question id: a number or a wire answer. Others get 0.97.
        self.answer = lambda id, question, state: self.answers.get(id, 0.97)  # None leaves the answer out
        self.script = []  # Raw replies to give first
        self.reply = self.usual  # from a request's body to a Raw
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def usual(self, body):
        values = {id: self.answer(id, question, body["state"]) for id, question in body["questions"].items()}
        answers = {
            id: wire_answer(body["questions"][id], value) for id, value in values.items() if value is not None
        }
        usage = {"input_tokens": 270 + len(json.dumps(body)) // 4, "output_tokens": 0}
        reply = {"model": self.model or body["model"], "answers": answers, "usage": usage}
        return Raw(body=reply, headers={"x-typesafe-request-id": f"req-{len(self.requests)}"})

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # a client that gave up
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        length = int(self.headers["content-length"])
        if len(sent := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        body = json.loads(_DECOMPRESSORS[self.headers.get("content-encoding", "identity")](sent))
        server.requests.append(body)
        server.seen.append((self.path, {name.lower(): value for name, value in self.headers.items()}))
        raw = server.script.pop(0) if server.script else server.reply(body)
        if raw.status != 429:
            time.sleep(server.latency)
        if raw.act:
            self.close_connection = True
            return raw.act(self)
        content = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        for name, value in {
            "content-type": "application/json",
            **raw.headers,
            "content-length": len(content),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)
        return None

    def log_message(self, *args):
        pass
