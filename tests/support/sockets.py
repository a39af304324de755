"""A bare connection to a test's own server, for what a well-behaved client will not do."""

import http.client
import io
import json
import socket

import httpx

from support.processes import PATIENCE


def request_bytes(path, body=b"", **headers):
    """A POST. A header given as None is left out."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Host": "localhost", "Content_Length": len(data), **headers}
    lines = [f"{name.replace('_', '-')}: {v}\r\n" for name, v in headers.items() if v is not None]
    return f"POST {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + data


class _Unclosable(io.BufferedReader):
    """One reader for a whole connection, so that no answer swallows the start of the next."""

    def makefile(self, mode):
        return self

    def close(self):
        pass


class Connection:
    def __init__(self, server):
        url = httpx.URL(server.url)
        self.socket = socket.create_connection((url.host, url.port), timeout=PATIENCE)
        self._raw = socket.SocketIO(self.socket, "rb")
        self._reader = _Unclosable(self._raw)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def response(self):
        received = http.client.HTTPResponse(self._reader)
        received.begin()
        return httpx.Response(
            received.status, headers=received.getheaders(), content=received.read()
        )

    def exchange(self, data):
        self.send(data)
        return self.response()

    def was_closed(self):
        return self._reader.read(1) == b""
