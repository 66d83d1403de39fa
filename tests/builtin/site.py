"""A loopback web server that gives scripted answers and records what it was asked."""

import contextlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes


class Site(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.connections = 0
        self.received = []
        self.answers = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def url(self, path="/", host="site.test"):
        return f"{self.scheme}://{host}:{self.server_port}{path}"

    def answer(self, status=200, body=b"", **headers):
        """Queue an answer. Once they are used up, it answers an empty 200."""
        lines = [f"HTTP/1.1 {status} X", "connection: close", f"content-length: {len(body)}"]
        lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
        self.answers.append(["\r\n".join([*lines, "", ""]).encode() + body])

    def answer_raw(self, chunks):
        self.answers.append(chunks)

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        site = self.server
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        site.received.append(Received(self.command, self.path, headers, body))
        if not site.answers:
            site.answer()
        with contextlib.suppress(OSError):  # The client may hang up, as it should on some answers.
            for chunk in site.answers.pop(0):
                self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = respond
