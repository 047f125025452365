"""The tiny answer that every phone in a hall asks for, which is the same for all of them."""

import time
import zlib
from dataclasses import dataclass
from functools import lru_cache

from django.core.signing import BadSignature, Signer
from django.utils import timezone

from contest.domain.errors import NotFound
from contest.domain.live.stage import PhonePhase, current_round, phone_phase
from contest.models import Contest, Round

_FRESH_SECONDS = 0.5


@dataclass(frozen=True)
class Pulse:
    """A phone fetches its page again when ``version`` changes."""

    phase: PhonePhase
    version: str
    seconds_left: float | None


def pulse_of(round_: Round | None) -> Pulse:
    now = timezone.now()
    phase = phone_phase(round_, now)
    if round_ is None or phase == "waiting":
        return Pulse(phase, phase, None)
    shown = {"open": round_.rules_data, "results": round_.results_id}.get(phase)
    version = f"{phase}-{zlib.crc32(repr((round_.pk, shown)).encode()):x}"
    deadline = round_.closes_at if phase == "open" else None
    return Pulse(phase, version, round((deadline - now).total_seconds(), 1) if deadline else None)


def poll_key(contest: Contest) -> str:
    """Stands for the contest, so that a poll needs no session and no visibility query."""
    return _signer().sign(str(contest.pk))


def poll(key: str) -> Pulse:
    return pulse_of(_recent_round(key, time.monotonic() // _FRESH_SECONDS))


@lru_cache(maxsize=64)
def _recent_round(key: str, _moment: float) -> Round | None:
    try:
        return current_round(int(_signer().unsign(key)))
    except BadSignature:
        raise NotFound("There is no such class.") from None


def _signer() -> Signer:
    return Signer(salt="live-poll", sep=".")
