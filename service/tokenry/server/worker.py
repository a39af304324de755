"""gunicorn's threaded worker, changed to read request heads on its event loop.

Parsing a request and passing it to a thread and back takes gunicorn far longer than tokenizing a
prompt takes. So when a connection wakes, the loop reads what has come. It answers a small, complete
request to a quick route itself, and gives any other to a thread once its whole head has arrived.

Nothing here may wait on a client, since the loop serves no one else meanwhile.
"""

import errno
import re
import selectors
import socket
import struct
import sys
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from time import monotonic
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from gunicorn.workers.gthread import STOP_KEEPALIVE_LINGER, ThreadWorker

from tokenry._kernel import limit_work
from tokenry.api.http.access import admission_of
from tokenry.api.http.bodies import PARSED, RESERVATION
from tokenry.api.http.context import CLIENT_CHECK
from tokenry.api.wsgi import Application
from tokenry.blocking import WouldBlock, without_blocking
from tokenry.server.budget import MAX_LARGE_REQUESTS, Budget, Reservation
from tokenry.server.connections import Waiting
from tokenry.server.disconnects import ClientCheck
from tokenry.server.parsing import Reader, Request, refusal_for
from tokenry.server.threads import RequestThreads
from tokenry.server.wire import read_request, write_response
from tokenry.settings import KIB

MAX_INLINE_BYTES = 128 * KIB  # what the kernel encodes in about a millisecond
_MOST_UNSEEN_BYTES = 8 * KIB  # of pieces that are not in its cache, which take far longer
MAX_HEAD_BYTES = 64 * KIB
# After each system call, the loop may wait this long for a thread that is busy in Python.
_SWITCH_SECONDS = 0.0005
# Many clients write the head and the body apart. One slower than this goes to a thread.
_BODY_WAIT_SECONDS = 0.25
_LINGER_SILENT_SECONDS, _LINGER_SECONDS = 2, 30
# At the cap, a connection has this long to send its request before it is closed to make room.
_GRACE_SECONDS = 0.1
_OUT_OF_FILES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_HEALTH_CHECK = re.compile(rb"(?:GET|HEAD) /healthz[ ?]")
_HEALTH_THREADS = 2
_EXPIRY_SECONDS = 0.01


class Worker(ThreadWorker):  # type: ignore[misc]
    """A connection is either with a thread, or watched by the loop in one `Waiting` state."""

    tpool: RequestThreads

    def get_thread_pool(self) -> RequestThreads:
        return RequestThreads(self.cfg.threads, spare=MAX_LARGE_REQUESTS)

    def load_wsgi(self) -> None:
        self._app: Application = self.app.wsgi()
        self.wsgi = self._answer_on_thread

    def run(self) -> None:
        settings = self._app.service.settings
        self._timeout = settings.upload_timeout_seconds
        self._budget = Budget(settings.large_request_budget_bytes, wait_seconds=self._timeout)
        self._idle = Waiting(self.cfg.keepalive)
        self._in_head = Waiting(self._timeout)
        self._in_body = Waiting(_BODY_WAIT_SECONDS)
        self._closing = Waiting(_LINGER_SILENT_SECONDS)
        self._health_pool = ThreadPoolExecutor(_HEALTH_THREADS)
        self._cap_lowered_until = self._expired_at = 0.0
        # Of requests that the loop began, and a thread will answer.
        self._admissions = dict[socket.socket, WSGIEnvironment]()
        self._stopped_at: float | None = None
        sys.setswitchinterval(_SWITCH_SECONDS)
        super().run()
        self._app.service.metrics.report()  # what it has counted in its last second

    def is_parent_alive(self) -> bool:
        """Without its parent, stop as on SIGTERM. gunicorn would go on taking requests on open
        connections, and then cut them off."""
        if super().is_parent_alive():
            return True
        self.alive: bool = False
        return False

    def accept(self, listener: socket.socket) -> None:
        try:
            super().accept(listener)
        except OSError as error:
            if error.errno not in _OUT_OF_FILES:
                raise
            self.log.warning("Out of file descriptors at %d connections", self.nr_conns)
            self.worker_connections: int = self.nr_conns
            self._cap_lowered_until = monotonic() + 1

    def enqueue_req(self, conn: Any) -> None:
        """Take in a connection that has just been accepted."""
        # These outlast the `setblocking` that gunicorn calls for each request.
        timeout = struct.pack("ll", int(self._timeout), int(self._timeout % 1 * 1e6))
        with suppress(OSError):  # macOS refuses options once the client has reset the connection
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
            conn.sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, timeout)
        conn.init()
        conn.parser.unreader, conn.parser.mesg_class = Reader(conn.sock, self._timeout), Request
        self._watch(conn, self._idle, self._on_readable)

    def finish_request(self, conn: Any, done: Future[bool]) -> None:
        """Take a connection back from a thread."""
        self._admissions.pop(conn.sock, None)  # if gunicorn refused the request
        if done.cancelled() or done.exception():
            self._close(conn)
        elif done.result():
            self._watch(conn, self._idle, self._on_readable)
            if pipelined := conn.parser.unreader.take_buffered():
                self._route(conn, pipelined)
        else:
            self._linger(conn)

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        environ = {"REQUEST_METHOD": getattr(req, "method", "")}
        refuse = partial(self._app.refuse, refusal_for(exc))
        with suppress(OSError):
            client.sendall(write_response(refuse, environ, ("Connection", "close")))

    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        if self.nr_conns >= self.worker_connections or not self.alive:
            timeout = _GRACE_SECONDS
        super().wait_for_and_dispatch_events(timeout)

    def murder_keepalived(self, force: bool = False) -> None:
        """Enforce the deadlines. gunicorn calls this after each round, at least once a second."""
        now = monotonic()
        if now > self._expired_at + _EXPIRY_SECONDS:  # a busy loop has thousands of rounds a second
            self._expire(now)
        if now > self._cap_lowered_until:
            self.worker_connections = self.cfg.worker_connections
        if self.nr_conns >= self.worker_connections:
            self._shed(now - _GRACE_SECONDS, keep=self.worker_connections - 1)
        if not self.alive:
            # A request that is already on its way is still answered, with `Connection: close`.
            self._stopped_at = self._stopped_at or now
            if force or now > self._stopped_at + STOP_KEEPALIVE_LINGER:
                self._shed(now, keep=0)

    def _answer_on_thread(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        """Run the application, with a watch on the client and a way to reserve memory."""
        environ |= self._admissions.pop(environ["gunicorn.socket"], {})
        check = environ[CLIENT_CHECK] = ClientCheck(environ)
        on_large = self.tpool.give_up_place
        environ[RESERVATION] = Reservation(self._budget, on_large=on_large, check=check)

        def respond(*status_and_headers: Any) -> Any:
            check.is_answering = True
            return start_response(*status_and_headers)

        return self._app(environ, respond)

    def end_request(self, environ: WSGIEnvironment) -> None:
        """Free what a request on a thread held, once its answer is sent or has failed."""
        environ.pop(PARSED, None)  # now, and not when the collector finds the request
        if RESERVATION in environ:
            environ[RESERVATION].release()

    def _expire(self, now: float) -> None:
        self._expired_at = now
        for conn in self._in_body.expired(now):
            self._hand_over(conn, conn.received)
        for state in (self._closing, self._in_head, self._idle):
            for conn in state.expired(now):
                self._drop(conn)

    def _shed(self, waiting_since: float, keep: int) -> None:
        """Close connections that have no request in progress, until only `keep` are open."""
        states = (self._closing, self._in_head, self._idle)
        for conn in chain.from_iterable(state.since_before(waiting_since) for state in states):
            if self.nr_conns <= keep:
                return
            self._drop(conn)

    def _on_readable(self, conn: Any, client: socket.socket) -> None:
        if more := _receive(client):
            self._route(conn, conn.received + more)
        elif conn.state is self._in_body:
            self._hand_over(conn, conn.received)  # which answers that the body was cut short
        else:
            self._drop(conn)

    def _route(self, conn: Any, data: bytes) -> None:
        """Answer the request that `data` begins, give it to a thread, or wait for more of it."""
        quick_path = self._app.quick_path
        request = read_request(data, conn.client[0], quick_path.target_of) if self.alive else None
        if request is None or not len(data) <= request.length <= MAX_INLINE_BYTES:
            if data.find(b"\r\n\r\n", 0, MAX_HEAD_BYTES) >= 0:
                self._hand_over(conn, data)
            elif len(data) >= MAX_HEAD_BYTES or data.count(b"\n") != data.count(b"\r\n"):
                self._hand_over(conn, data[:MAX_HEAD_BYTES])  # for the parser to refuse
            else:
                self._wait_for_more(conn, self._in_head, data)
        elif len(data) < request.length:
            self._wait_for_more(conn, self._in_body, data)
        elif quick_path.prepare(request.environ, request.body):
            self._try_on_loop(conn, data, request.environ)
        else:
            self._hand_over(conn, data)

    def _try_on_loop(self, conn: Any, data: bytes, environ: WSGIEnvironment) -> None:
        try:
            reply = answer_on_loop(self._app, environ)
        except WouldBlock:
            self._admissions[conn.sock] = admission_of(environ)
            self._hand_over(conn, data)
        else:
            self._send(conn, reply)

    def _wait_for_more(self, conn: Any, state: Waiting, data: bytes) -> None:
        conn.received = data
        if conn.state is not state:  # otherwise its deadline stands
            _enter(conn, state)

    def _send(self, conn: Any, reply: bytes) -> None:
        try:
            sent = conn.sock.send(reply)
        except OSError:
            sent = 0
        if sent == len(reply):
            conn.received = b""
            _enter(conn, self._idle)
        else:
            self._unwatch(conn)
            self._await(conn, self.tpool.submit(_send_rest, conn.sock, reply[sent:]))

    def _hand_over(self, conn: Any, data: bytes) -> None:
        self._unwatch(conn)
        conn.parser.unreader.unread(data)
        # Health checks have threads of their own, so they are answered while the others are busy.
        pool = self._health_pool if _HEALTH_CHECK.match(data) else self.tpool
        self._await(conn, pool.submit(self.handle, conn))

    def _await(self, conn: Any, work: Future[bool]) -> None:
        work.add_done_callback(partial(self.method_queue.defer, self.finish_request, conn))

    def _linger(self, conn: Any) -> None:
        """Close a connection once its client has stopped sending.

        Closing on unread bytes would reset the connection, and a client that is still sending a
        refused upload would never see why. gunicorn lingers too, but stops the loop to do so.
        """
        try:
            conn.sock.shutdown(socket.SHUT_WR)
        except OSError:
            self._close(conn)
            return
        self._watch(conn, self._closing, partial(self._discard, monotonic() + _LINGER_SECONDS))

    def _discard(self, deadline: float, conn: Any, client: socket.socket) -> None:
        if _receive(client) and self.alive and monotonic() < deadline:
            _enter(conn, self._closing)
        else:
            self._drop(conn)

    def _watch(self, conn: Any, state: Waiting, on_readable: Any) -> None:
        conn.sock.setblocking(False)
        conn.state, conn.received = state, b""
        state.add(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(on_readable, conn))

    def _unwatch(self, conn: Any) -> None:
        conn.state.remove(conn)
        conn.received = b""
        self.poller.unregister(conn.sock)

    def _drop(self, conn: Any) -> None:
        self._unwatch(conn)
        self._close(conn)

    def _close(self, conn: Any) -> None:
        self.nr_conns -= 1
        conn.close()


def answer_on_loop(app: Application, environ: WSGIEnvironment) -> bytes:
    """Return the whole response within a few milliseconds, or raise `WouldBlock`."""
    limit_work(_MOST_UNSEEN_BYTES)
    return without_blocking(write_response, app, environ)


def _enter(conn: Any, state: Waiting) -> None:
    """Move a watched connection to a state, and restart its deadline."""
    conn.state.remove(conn)
    conn.state = state
    state.add(conn)


def _receive(client: socket.socket) -> bytes:
    """Return no bytes once the client has gone."""
    try:
        return client.recv(MAX_INLINE_BYTES)
    except OSError:
        return b""


def _send_rest(client: socket.socket, rest: bytes) -> bool:
    """Return True, which `finish_request` reads as "keep the connection"."""
    client.setblocking(True)
    client.sendall(rest)
    return True
