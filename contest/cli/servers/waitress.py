"""The web server inside `blotto serve`."""

import copy
import socket
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from contest.http.body_limits import MAX_UPLOAD_BYTES, takes_files
from contest.wsgi import application

_THREADS = 8
# Above the site's own limit, so that a body just over it gets the site's error message.
_MAX_BUFFERED_BYTES = 16_000_000


class _Parser(HTTPRequestParser):
    """waitress takes in a whole body before the site sees it, so it needs the routes' limits."""

    path: str

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        may_be_large = self.chunked or self.content_length >= _MAX_BUFFERED_BYTES
        if may_be_large and takes_files(self.path):
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = MAX_UPLOAD_BYTES + 1


class _Channel(HTTPChannel):
    parser_class = _Parser


def make_server(listener: socket.socket) -> Any:
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=1000,
        asyncore_use_poll=True,
        ident="Blotto Arena",
        max_request_body_size=_MAX_BUFFERED_BYTES,
        clear_untrusted_proxy_headers=False,  # The site decides, by BLOTTO_PROXY_COUNT.
    )
    server.channel_class = _Channel
    return server
