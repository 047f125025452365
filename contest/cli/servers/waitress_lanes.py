"""Lanes under waitress, which reads whole requests first, so that they can wait with no thread."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from contest.http import lanes


@dataclass
class _Task:
    channel: Any
    lane: lanes.Lane
    is_admitted: bool

    def service(self) -> None:
        with lanes.turn(self.lane, is_admitted=self.is_admitted):
            self.channel.service()

    def cancel(self) -> None:
        self.channel.cancel()


def use_lanes(server: Any) -> None:
    dispatch = server.add_task

    def add_task(channel: Any) -> None:
        request, lane = channel.requests[0], lanes.MAIN
        if not request.error:
            # As waitress and then Django will read it.
            path = "/" + request.path.lstrip("/").encode("latin-1").decode(errors="replace")
            method = request.command.upper()
            lane = lanes.lane_for(method, path, request.query, request.content_length)
        if not lane.join(partial(dispatch, _Task(channel, lane, is_admitted=True))):
            lanes.MAIN.join(partial(dispatch, _Task(channel, lanes.MAIN, is_admitted=False)))

    server.add_task = add_task
