"""A stand-in for a chat endpoint on loopback. A function decides what each request gets."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DROP, HANG, TRICKLE, HALF = "drop", "hang", "trickle", "half"


class Raw(NamedTuple):
    status: int
    body: object
    headers: dict = {}


def completion(content, finish_reason="stop", logprobs=None, **message):
    choice = {
        "message": {"content": content, **message},
        "finish_reason": finish_reason,
        "logprobs": logprobs,
    }
    return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})


def error(status, message, code=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, ValueError):  # The client left, or was killed.
            super().handle()

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = server.respond(request)
        if reply in (DROP, HANG, TRICKLE, HALF):
            self.close_connection = True
            if reply in (TRICKLE, HALF):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n")
            while reply in (HANG, TRICKLE) and not server.closing.wait(0.02):
                self.wfile.write(b" " * (reply == TRICKLE))
            return
        status, body, headers = completion(reply) if isinstance(reply, str) else reply
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)} | headers
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {status} X\r\n{head}\r\n".encode() + content)


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond, self.requests, self.headers, self.closing = respond, [], [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def in_turn(*replies):
    """Gives these replies in order, and the last one from then on."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]
