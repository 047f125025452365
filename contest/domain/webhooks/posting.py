"""One POST, to a checked address and within a time limit.

http.client is given the socket. It follows no redirect, uses no proxy and logs nothing, whereas
urllib3 logs the URL and part of the answer when it meets a malformed header.
"""

import functools
import http.client
import re
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import certifi
from django.utils.http import parse_http_date_safe

from contest.domain.webhooks import addresses
from contest.domain.webhooks.addresses import Target

TIME_LIMIT_SECONDS = 15.0
_CONNECT_SECONDS = 4
_MOST_IPS_TRIED = 3


class NoAnswer(Exception):
    """Its message is ours alone: a library's might quote the URL or the receiver."""


@dataclass(frozen=True)
class Answer:
    """The body is never read."""

    status: int
    retry_after: timedelta | None


def post(target: Target, headers: Mapping[str, str], body: bytes) -> Answer:
    try:
        with _connect(target) as plain, _time_limit(plain):
            return _exchange(plain, target, headers, body)
    except socket.gaierror:
        raise NoAnswer("The host’s name was not found.") from None
    except TimeoutError:
        raise NoAnswer("The receiver did not answer in time.") from None
    except ssl.SSLCertVerificationError:
        raise NoAnswer("The receiver’s certificate is not valid for its name.") from None
    except (OSError, ValueError, http.client.HTTPException):
        raise NoAnswer("The connection failed.") from None


def _connect(target: Target) -> socket.socket:
    *first, last = addresses.permitted_ips(target)[:_MOST_IPS_TRIED]
    for ip in first:
        with suppress(OSError):
            return socket.create_connection((ip, target.port), _CONNECT_SECONDS)
    return socket.create_connection((last, target.port), _CONNECT_SECONDS)


@contextmanager
def _time_limit(plain: socket.socket) -> Iterator[None]:
    """A socket's own timeout is for each read, so it never stops an answer that trickles."""
    plain.settimeout(TIME_LIMIT_SECONDS)
    expired = threading.Event()
    with plain.dup() as twin:  # TLS takes over the original.

        def hang_up() -> None:
            expired.set()
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(TIME_LIMIT_SECONDS, hang_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            if expired.is_set():
                raise TimeoutError


@functools.cache
def _tls() -> ssl.SSLContext:
    """Trusts the system's authorities, and certifi's since Python on macOS may find none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _exchange(
    plain: socket.socket, target: Target, headers: Mapping[str, str], body: bytes
) -> Answer:
    with closing(http.client.HTTPConnection(target.host, target.port)) as connection:
        connection.auto_open = False
        connection.sock = plain
        if target.is_secure:
            connection.default_port = http.client.HTTPS_PORT
            connection.sock = _tls().wrap_socket(plain, server_hostname=target.host.rstrip("."))
        connection.request("POST", target.path, body, headers)
        with connection.getresponse() as response:
            return Answer(response.status, _delay(response.getheader("Retry-After", "").strip()))


def _delay(header: str) -> timedelta | None:
    """Retry-After is a number of seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        seconds = float(header)
    elif moment := parse_http_date_safe(header):
        seconds = moment - time.time()
    else:
        return None
    return timedelta(seconds=min(max(seconds, 1), 1e9))
