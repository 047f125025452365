"""What the queue needs to know about a kind of job."""

from dataclasses import dataclass
from typing import Literal

Lane = Literal["main", "bots", "studies", "shards"]

LANE_WIDTHS: dict[Lane, int] = {"bots": 2, "studies": 2, "shards": 1}
"""How many of one worker's threads a lane may hold. The rest stay free for scoring and imports.

One shard keeps all of a machine's cores busy, so the next is better left to another worker.
"""


@dataclass(frozen=True)
class JobKind:
    """``handler`` is the dotted path of a function that takes a Lease.

    It is imported only in the worker, which keeps numba out of the web process. It ends by calling
    ``lease.finish``, inside the transaction that stores its outcome, and may be run more than once.
    """

    label: str
    handler: str
    lane: Lane = "main"
    follows_publishing: bool = False
    """Started for each published result set, with its id as the parameter ``result_set``."""
    needs_mail: bool = False
