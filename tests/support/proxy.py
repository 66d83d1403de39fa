"""A loopback relay in front of a test's own Redis, which misbehaves on request."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, target_port):
        self.target_port = target_port
        self.replies_dropped = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self._links = set()
        self._drop_when = None
        self._swallow_new = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Close every open connection."""
        for link in list(self._links):
            link.close()

    def swallow(self, new_connections_too=False):
        """Let nothing through the open connections, and do not close them."""
        self._swallow_new = new_connections_too
        for link in list(self._links):
            link.swallowing = True

    def drop_replies(self, when):
        """Pass on each request for which `when(bytes)` is true, then close instead of answering."""
        self._drop_when = when

    def heal(self):
        self._drop_when, self._swallow_new = None, False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _close(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):  # The listener was closed.
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self.target_port))
                except OSError:
                    client.close()
                    continue
                # Before `cut` can close them, since an error here would end all accepting.
                for end in client, server:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                link = _Link(client, server, self._swallow_new)
                self._links.add(link)
                for source, sink in ((client, server), (server, client)):
                    threading.Thread(
                        target=self._relay, args=(link, source, sink), daemon=True
                    ).start()

    def _relay(self, link, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source is link.client:
                    link.doomed = link.doomed or bool((when := self._drop_when) and when(data))
                elif link.doomed:
                    self.replies_dropped += 1
                    break
                if not link.swallowing:
                    sink.sendall(data)
        self._links.discard(link)
        link.close()


class _Link:
    def __init__(self, client, server, swallowing):
        self.client, self.server, self.swallowing = client, server, swallowing
        self.doomed = False

    def close(self):
        _close(self.client)
        _close(self.server)


def _close(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
