"""Noticing that a request's client has gone, so that the work for it can stop."""

import socket
from time import monotonic
from wsgiref.types import WSGIEnvironment

from tokenry.api.http.problems import ClientGone

CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"

_INTERVAL_SECONDS = 0.1


class ClientCheck:
    """A callable that raises `ClientGone` once the client has closed its connection.

    It looks at the socket ten times a second at most, so it is cheap to call in a loop.
    """

    def __init__(self, environ: WSGIEnvironment) -> None:
        self.is_answering = False  # from then on, a failed write stops the work
        self._socket: socket.socket = environ["gunicorn.socket"]
        self._protocol = environ["SERVER_PROTOCOL"]
        self._next_look = monotonic() + _INTERVAL_SECONDS
        self._probed = False

    def __call__(self) -> None:
        if self.is_answering or monotonic() < self._next_look:
            return
        self._next_look = monotonic() + _INTERVAL_SECONDS
        if self._has_gone(self._socket):
            raise ClientGone

    def _has_gone(self, client: socket.socket) -> bool:
        try:
            if client.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT):
                return False
            if self._protocol != "HTTP/1.1":
                return True
            # A client may close only its sending side and still wait for the answer. It ignores
            # an interim response, where one that has gone resets the connection.
            if not self._probed:
                self._probed = True
                client.sendall(CONTINUE)
            return client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) != 0
        except BlockingIOError:
            return False
        except OSError:
            return True
