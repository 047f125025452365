"""The ASGI application in front of Django. It does all the waiting, so that no thread has to.

A request's way: its body is received, it waits for its turn in a lane, a thread calls Django, and
the answer is sent. If the answer asks to wait for news, the connection is then held open.
"""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import IO, Any
from urllib.parse import unquote_to_bytes

from django.conf import settings

from contest.cli.servers.gateway import Answer, BackProcess, Environ, Headers, Spool, call_here
from contest.cli.servers.threads import Threads
from contest.cli.servers.watcher import Watcher
from contest.domain.errors import Unavailable
from contest.http import lanes, waiting
from contest.http.body_limits import MAX_UPLOAD_BYTES, takes_files
from contest.middleware import REFUSED_BECAUSE

SILENCE_SECONDS = 60
"""A visitor who sends or takes nothing for this long is given up on."""
BUSY_SECONDS = 0.1
"""A reserved write that takes this long has most likely queued behind other phones."""
_BODY_BYTES_IN_MEMORY = 100_000
_CHUNK_BYTES = 256 * 1024

Message = Mapping[str, Any]


class _Gone(Exception):
    """The visitor has disconnected."""


class _Connection:
    """One request's side of the conversation with uvicorn."""

    def __init__(
        self, receive: Callable[[], Awaitable[Message]], send: Callable[[Message], Awaitable[None]]
    ) -> None:
        self._receive, self._send = receive, send
        self.closed: asyncio.Future[Message] | None = None

    async def receive_body(self, spool: Spool, limit: int) -> None:
        """It stops once the body is over the limit."""
        while spool.tell() <= limit:
            async with asyncio.timeout(SILENCE_SECONDS):
                message = await self._receive()
            if message["type"] == "http.disconnect":
                raise _Gone
            spool.append(message["body"])
            if not message["more_body"]:
                # After the body, the only message left is the one for a disconnection.
                self.closed = asyncio.ensure_future(self._receive())
                return

    async def send_head(self, status: int, headers: Headers) -> None:
        # Django starts each cookie's header with a space, which h11 refuses.
        encoded = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def send_chunk(self, chunk: bytes, *, is_last: bool = False) -> None:
        async with asyncio.timeout(SILENCE_SECONDS):
            await self._send(
                {"type": "http.response.body", "body": chunk, "more_body": not is_last}
            )

    async def send_answer(self, answer: Answer) -> None:
        with closing(answer.body) as body:
            left = body.seek(0, io.SEEK_END)
            body.seek(0)
            if left and not any(name.lower() == "content-length" for name, _ in answer.headers):
                answer.headers.append(("Content-Length", str(left)))
            await self.send_head(answer.status, answer.headers)
            while left > _CHUNK_BYTES:
                await self.send_chunk(body.read(_CHUNK_BYTES))
                left -= _CHUNK_BYTES
                await asyncio.sleep(0)  # A fast download would otherwise never let others run.
                self.require_open()
            await self.send_chunk(body.read(), is_last=True)

    def require_open(self) -> None:
        if self.closed and self.closed.done():
            raise _Gone


class Front:
    def __init__(self, back: BackProcess, watcher: Watcher) -> None:
        self._back, self._watcher = back, watcher
        self._reserved = lanes.Lane(lanes.RESERVED_HEAD_START_SECONDS)
        self._shared = lanes.Lane(
            lanes.HEAD_START_SECONDS, lanes.MAX_WAITING, lanes.MAX_WAIT_SECONDS
        )
        self._reserved_threads, self._shared_threads = Threads("reserved"), Threads("to-back")

    async def __call__(self, scope: Message, receive: Any, send: Any) -> None:
        visitor = _Connection(receive, send)
        with suppress(_Gone, TimeoutError):  # Whoever has gone, or stopped reading, needs no more.
            with closing(Spool(_BODY_BYTES_IN_MEMORY)) as body:
                answer = await self._handle(visitor, scope, body)
            if answer.wait:
                await self._stream(visitor, answer.wait, answer)
            else:
                await visitor.send_answer(answer)

    async def _handle(self, visitor: _Connection, scope: Message, body: Spool) -> Answer:
        environ = _environ(scope)
        try:
            await _receive(visitor, environ, scope["path"], body)
        except Unavailable as refusal:
            return await self._refuse(environ, refusal)
        except TimeoutError:
            return _timed_out()
        length = int(environ.get("CONTENT_LENGTH", 0))
        place = lanes.place(scope["method"], scope["path"], bool(scope["query_string"]), length)
        can_wait = scope["method"] == "GET" and self._watcher.has_room
        asked_at = time.monotonic()
        answer = await self._answer(visitor, place, environ | {waiting.CAN_WAIT: can_wait}, body)
        # A phone stays with one process, which may get too many. The least busy is the likeliest
        # to accept its next connection. Not after reads, which a whole hall makes at one instant.
        is_busy = place.is_reserved and time.monotonic() - asked_at > BUSY_SECONDS
        if is_busy and length and settings.WEB_PROCESSES > 1:
            answer.headers.append(("Connection", "close"))
        if answer.wait is None or answer.wait.seconds is None:
            return answer
        answer.body.close()
        await self._wait(visitor, answer.wait)
        return await self._answer(visitor, place, environ, body)

    async def _answer(
        self, visitor: _Connection, place: lanes.Placement, environ: Environ, body: IO[bytes]
    ) -> Answer:
        lane, threads, call = (
            (self._reserved, self._reserved_threads, call_here)
            if place.is_reserved
            else (self._shared, self._shared_threads, self._back.call)
        )
        body.seek(0)
        try:
            async with lane.turn(place.queue, place.turns_in_a_row):
                # A write that arrived whole is carried out even if its sender has left.
                if environ["REQUEST_METHOD"] == "GET":
                    visitor.require_open()
                return await threads.run(partial(call, environ, body))
        except Unavailable as refusal:
            return await self._refuse(environ, refusal)

    async def _refuse(self, environ: Environ, refusal: Unavailable) -> Answer:
        """Django writes the 503, so that it is logged and has the site's headers."""
        environ = environ | {REFUSED_BECAUSE: str(refusal)}
        async with self._reserved.turn("refusals"):
            return await self._reserved_threads.run(partial(call_here, environ, io.BytesIO()))

    async def _stream(self, visitor: _Connection, wait: waiting.Wait, first: Answer) -> None:
        with closing(first.body) as body:
            body.seek(0)
            first_event = body.read()
        with self._watcher.subscribe(wait) as subscription:
            subscription.end_with(visitor.closed)
            headers = [header for header in first.headers if header[0] != "Content-Length"]
            await visitor.send_head(first.status, headers)
            await visitor.send_chunk(first_event)
            while news := await subscription.next():
                await visitor.send_chunk(waiting.event(news))
        await visitor.send_chunk(b"", is_last=True)

    async def _wait(self, visitor: _Connection, wait: waiting.Wait) -> None:
        with self._watcher.subscribe(wait) as subscription, suppress(TimeoutError):
            subscription.end_with(visitor.closed)
            async with asyncio.timeout(wait.seconds):
                await subscription.next()


async def _receive(visitor: _Connection, environ: Environ, path: str, body: Spool) -> None:
    """A body over its route's limit is left unread, and Django refuses it by its stated length."""
    is_chunked = environ.pop("HTTP_TRANSFER_ENCODING", None) is not None
    stated, limit = int(environ.get("CONTENT_LENGTH", 0)), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if (is_chunked or stated > limit) and takes_files(path):
        limit = MAX_UPLOAD_BYTES
    if is_chunked or stated <= limit:
        await visitor.receive_body(body, limit)
    if is_chunked:
        environ["CONTENT_LENGTH"] = str(body.tell())


def _timed_out() -> Answer:
    headers = [("Content-Type", "text/plain"), ("Connection", "close")]
    return Answer(408, headers, io.BytesIO(b"The request did not arrive whole. Send it again.\n"))


def _environ(scope: Message) -> Environ:
    host, port = scope["server"]
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for raw_name, raw_value in scope["headers"]:
        if b"_" in raw_name:  # X_Forwarded_For would pass for the proxy's X-Forwarded-For.
            continue
        name, value = raw_name.decode().upper().replace("-", "_"), raw_value.decode("latin-1")
        if name not in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            name = f"HTTP_{name}"
        if name in environ:
            value = environ[name] + ("; " if name == "HTTP_COOKIE" else ",") + value
        environ[name] = value
    return environ
