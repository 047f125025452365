"""Calling Django as a WSGI application, in this process or in the back process.

Python threads take turns, and an entry loses its turn at every query: beside one busy thread it
takes many times as long. So each web process runs the shared lane in a second, "back" process.

Either way a request's body has already arrived, and its answer is collected whole before any of it
is sent, so no thread ever waits for a visitor's network.
"""

import io
import logging
import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from wsgiref.util import FileWrapper

from django.conf import settings
from django.utils.translation import gettext_noop

from contest.cli.servers.threads import start_thread
from contest.domain.errors import Unavailable
from contest.domain.outages import outage_behind
from contest.http.waiting import WAIT_HEADER, Wait
from contest.wsgi import application

MAX_SPOOLED_BYTES = 2_000_000_000
"""What one web process may hold on disk, in bodies on their way in and answers on their way out."""
_ANSWER_BYTES_IN_MEMORY = 1_000_000

_NO_ROOM = gettext_noop("Too many large files are being sent just now. Try again in a minute.")
_INTERRUPTED = gettext_noop(
    "The server was interrupted before it could answer. Try again in a moment."
)

Environ = dict[str, Any]
Headers = list[tuple[str, str]]
# An answer is its status and headers, then chunks or one file. A failure can end it at any point.
Part = tuple[int, Headers] | bytes | Path | Unavailable

log = logging.getLogger(__name__)


class Spool(SpooledTemporaryFile[bytes]):
    """Small contents stay in memory, and are never refused. Larger ones share a budget on disk."""

    _lock = threading.Lock()
    _total = 0

    def __init__(self, bytes_in_memory: int) -> None:
        self._bytes_in_memory, self._counted = bytes_in_memory, 0
        super().__init__(bytes_in_memory, dir=str(settings.DATA_DIR))

    def append(self, chunk: bytes) -> None:
        if self.tell() + len(chunk) > self._bytes_in_memory:
            with Spool._lock:
                if Spool._total + len(chunk) > MAX_SPOOLED_BYTES:
                    raise Unavailable(_NO_ROOM)
                Spool._total += len(chunk)
                self._counted += len(chunk)
        try:
            self.write(chunk)
            self.flush()
        except OSError as error:
            raise outage_behind(error) or Unavailable(_NO_ROOM) from error

    def close(self) -> None:
        with Spool._lock:
            Spool._total -= self._counted
            self._counted = 0
        with suppress(OSError):  # On a full disk, it fails again at what it could not write.
            super().close()


class _FileGone(Unavailable):
    """The file that an answer names was deleted before it could be opened."""


@dataclass
class Answer:
    status: int
    headers: Headers
    body: IO[bytes]
    wait: Wait | None = None


def call_here(environ: Environ, body: IO[bytes]) -> Answer:
    return _collect(_respond(environ, body))


class BackProcess:
    """``main`` runs in the new process, and must end by passing its argument to ``serve_front``."""

    def __init__(self, main: Callable[[list[Connection]], None], threads: int) -> None:
        self._main, self._threads = main, threads
        self._lock = threading.Lock()
        self._start()

    def call(self, environ: Environ, body: IO[bytes]) -> Answer:
        """At most ``threads`` calls may be under way."""
        with self._lock:
            if not self._process.is_alive():
                log.error("The back process ended with %s. Restarting it.", self._process.exitcode)
                self._start()
            idle = self._idle_pipes
            pipe = idle.pop()
        try:
            return _collect(_exchange(pipe, environ, body))
        except _FileGone:  # An export was outdated just now. Ask again, for bytes this time.
            return _collect(_exchange(pipe, environ | {"wsgi.file_wrapper": None}, body))
        finally:
            idle.append(pipe)

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = zip(*(context.Pipe() for _ in range(self._threads)), strict=True)
        self._process = context.Process(target=self._main, args=[list(theirs)], daemon=True)
        self._process.start()
        for pipe in theirs:
            pipe.close()
        self._idle_pipes = list(ours)


def serve_front(pipes: Iterable[Connection]) -> None:
    """In the back process: start a thread to answer each pipe's requests."""

    def serve(pipe: Connection) -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                for part in _respond(pipe.recv(), io.BufferedReader(_FrontBody(pipe))):
                    pipe.send(part)
                pipe.send(None)

    for pipe in pipes:
        start_thread("shared", partial(serve, pipe))


class _FrontBody(io.RawIOBase):
    """A request's body, which the front process holds. Sending it a number asks for more."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._pipe.send(len(buffer))
        return self._pipe.recv_bytes_into(buffer)


def _exchange(pipe: Connection, environ: Environ, body: IO[bytes]) -> Iterator[Part]:
    try:
        pipe.send(environ)
        while (message := pipe.recv()) is not None:
            if isinstance(message, int):
                pipe.send_bytes(body.read(message))
            else:
                yield message
    except (EOFError, OSError):
        yield Unavailable(_INTERRUPTED)


def _respond(environ: Environ, body: IO[bytes]) -> Iterator[Part]:
    heads = []

    def start_response(status: str, headers: Headers, _: object = None) -> Any:
        heads.append((int(status[:3]), headers))

    streams = {"wsgi.input": body, "wsgi.errors": sys.stderr, "wsgi.file_wrapper": FileWrapper}
    try:
        response: Any = application(streams | environ, start_response)
        try:
            yield heads[-1]
            file = response.filelike if isinstance(response, FileWrapper) else None
            if isinstance(file, io.BufferedReader) and file.tell() == 0:
                yield Path(file.name)  # So that a hundred downloads make no copies.
            else:
                yield from response
        finally:
            response.close()
    except Exception as error:  # Django catches a view's errors, but not a streamed answer's.
        log.exception("An answer failed after it had begun")
        yield outage_behind(error) or Unavailable(_INTERRUPTED)


def _collect(parts: Iterator[Part]) -> Answer:
    spool = Spool(_ANSWER_BYTES_IN_MEMORY)
    answer = Answer(0, [], spool)
    try:
        for part in parts:
            if isinstance(part, tuple):
                answer.status, headers = part
                answer.headers = [header for header in headers if header[0] != WAIT_HEADER]
                if wait := dict(headers).get(WAIT_HEADER):
                    answer.wait = Wait.from_header(wait)
            elif isinstance(part, Path):
                spool.close()
                answer.body = _open(part)
            elif isinstance(part, Unavailable):
                raise part
            else:
                spool.append(part)
    except Unavailable:
        answer.body.close()
        for _ in parts:  # Or the pipe's next request would get the rest of this answer.
            pass
        raise
    return answer


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise _FileGone(_INTERRUPTED) from error
