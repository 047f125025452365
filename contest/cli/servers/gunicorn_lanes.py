"""Lanes under gunicorn, which gives a request a thread from its first byte to its last.

It gets many threads, and all but those whose turn it is only wait: for a body, for a lane, or for
the visitor to take the answer.
"""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import get_path_info
from django.db import close_old_connections

from contest.http import lanes
from contest.wsgi import application

MOST_RECEIVING = 200
_SILENCE_SECONDS = 60
# The extra ones are for the main lane's queue, and for answers on their way out.
THREADS = MOST_RECEIVING + sum(int(lane.room) for lane in lanes.COSTLY.values()) + 300

_receiving: dict[socket.socket, None] = {}  # Oldest first.
_lock = threading.Lock()


def in_lanes(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    client, length = environ["gunicorn.socket"], int(environ.get("CONTENT_LENGTH") or 0)
    client.settimeout(_SILENCE_SECONDS)
    # A larger body is read by the site, if at all, in the uploads' lane.
    if 0 < length <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        body = _receive(client, environ["wsgi.input"], length)
        if len(body) < length:
            _stop_reading(client)
            start_response("408 Request Timeout", [("Content-Type", "text/plain")])
            return [b"The request did not arrive whole. Send it again.\n"]
        environ["wsgi.input"] = BytesIO(body)

    method, query = environ["REQUEST_METHOD"].upper(), environ.get("QUERY_STRING", "")
    lane, go = lanes.lane_for(method, get_path_info(environ), query, length), threading.Event()
    if not (is_admitted := lane.join(go.set)):
        lane = lanes.MAIN
        lane.join(go.set)
    go.wait()
    with ExitStack() as turn:
        turn.enter_context(lanes.turn(lane, is_admitted=is_admitted))
        turn.callback(close_old_connections)  # Django would keep it until the answer is sent.
        response = application(environ, start_response)
        if getattr(response, "streaming", False):
            return _Stream(response, turn.pop_all())
        return response


@dataclass
class _Stream:
    """An answer that is worked out as it is sent, and so keeps its turn until the end."""

    response: Any
    turn: ExitStack

    def __iter__(self) -> Iterator[bytes]:
        yield from self.response

    def close(self) -> None:
        with self.turn:
            self.response.close()


def _receive(client: socket.socket, stream: Any, length: int) -> bytes:
    """Past the limit the oldest is dropped, so that stalled bodies never keep a new one out."""
    with _lock:
        _receiving[client] = None
        if len(_receiving) > MOST_RECEIVING:
            oldest = next(iter(_receiving))
            del _receiving[oldest]
            _stop_reading(oldest)
    try:
        return bytes(stream.read(length))
    except OSError:
        return b""
    finally:
        with _lock:
            _receiving.pop(client, None)


def _stop_reading(client: socket.socket) -> None:
    with suppress(OSError):
        client.shutdown(socket.SHUT_RD)
