"""gunicorn's threaded worker, with timeouts, and with small requests answered on its event loop.

Parsing a request and passing it to a thread and back takes gunicorn far longer than tokenizing a
prompt takes. So when a kept-alive connection wakes, the loop peeks at it. If a whole request is
there and needs no waiting, the loop answers; otherwise the bytes are still unread, and a thread
takes the connection as usual.
"""

import socket
import struct
import sys
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

from tokenry.api.front import Front
from tokenry.api.wire import read_request, write_head
from tokenry.settings import KIB

# The loop serves no one else meanwhile, so this is what the kernel encodes in about a millisecond.
MAX_INLINE_BYTES = 128 * KIB
# After each system call, the loop may wait this long for a thread that is busy in Python.
_SWITCH_SECONDS = 0.0005


class Worker(ThreadWorker):  # type: ignore[misc]
    wsgi: Front

    def run(self) -> None:
        seconds = self.wsgi.service.settings.upload_timeout_seconds
        self._timeout = struct.pack("ll", int(seconds), int(seconds % 1 * 1e6))
        self._peeked = memoryview(bytearray(MAX_INLINE_BYTES))
        sys.setswitchinterval(_SWITCH_SECONDS)
        super().run()

    def enqueue_req(self, conn: Any) -> None:
        if not conn.initialized:
            # These outlast the `setblocking` that gunicorn calls for each request.
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, self._timeout)
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, self._timeout)
        super().enqueue_req(conn)

    def on_client_socket_readable(self, conn: Any, client: socket.socket) -> None:
        if self.alive and (reply := self._answer_inline(client, conn.client[0])):
            self._send(conn, reply)
        else:
            super().on_client_socket_readable(conn, client)

    def _answer_inline(self, client: socket.socket, peer: str) -> bytes | None:
        try:
            arrived = client.recv_into(self._peeked, 0, socket.MSG_PEEK)
            request = read_request(self._peeked[:arrived], peer)
            if request is None or not self.wsgi.prepare(request.environ, request.body):
                return None
            client.recv_into(self._peeked, request.length)
        except OSError:
            return None
        reply: list[bytes] = []

        def start_response(status: str, headers: Any, exc_info: Any = None) -> Any:
            reply.append(write_head(status, headers))

        reply.extend(self.wsgi(request.environ, start_response))
        return b"".join(reply)

    def _send(self, conn: Any, reply: bytes) -> None:
        self.keepalived_conns.remove(conn)
        try:
            sent = conn.sock.send(reply)
        except OSError:
            sent = 0
        if sent == len(reply):
            conn.set_timeout()
            self.keepalived_conns.append(conn)
            return
        # Only a thread may wait for a slow reader.
        self.poller.unregister(conn.sock)
        sending = self.tpool.submit(_send_rest, conn.sock, reply[sent:])
        sending.add_done_callback(
            lambda done: self.method_queue.defer(self.finish_request, conn, done)
        )


def _send_rest(client: socket.socket, rest: bytes) -> bool:
    """Returns what gunicorn reads as "keep the connection"."""
    client.setblocking(True)
    client.sendall(rest)
    return True
