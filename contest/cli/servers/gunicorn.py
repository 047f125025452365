"""The web server inside `blotto web`."""

import socket
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from contest.cli.servers.gunicorn_lanes import THREADS, in_lanes
from contest.cli.servers.waitress import connection_limit
from contest.http import lanes


class _SiteLog(Logger):  # type: ignore[misc]
    """gunicorn's errors quote the request, so they must pass through the site's redaction."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket, when_ready: Callable[[], None]) -> None:
        connections = connection_limit()
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": settings.WEB_PROCESSES,
            "worker_class": "gthread",
            "threads": min(THREADS, connections * 3 // 4),
            "worker_connections": connections,
            "preload_app": True,
            "graceful_timeout": 20,
            # Longer than the proxy keeps a connection, so it never posts down one that is closing.
            "keepalive": 75,
            "control_socket_disable": True,
            "logger_class": _SiteLog,
            "loglevel": "warning",
            "forwarded_allow_ips": "",  # The site decides, by BLOTTO_PROXY_COUNT.
            "when_ready": lambda _: when_ready(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        _pool_connections()
        return in_lanes


def _pool_connections() -> None:
    """Each process opens its pool after the fork. Jobs hold connections too long to share one."""
    connection.close()
    connection.settings_dict["CONN_MAX_AGE"] = 0  # There are too many threads for one each.
    if connection.vendor == "postgresql":
        pool = {"min_size": 2, "max_size": lanes.THREADS, "timeout": 10}
        connection.settings_dict["OPTIONS"]["pool"] = pool
