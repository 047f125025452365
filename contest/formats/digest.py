"""A fingerprint of what was scored, the same on every machine."""

import hashlib
import json

import numpy as np

from engine.plans import Plans
from engine.rules import Rules


def field_digest(plans: Plans, rules: Rules) -> str:
    """SHA-256 of the rules as canonical JSON, a line feed, then the plans in order of arrival."""
    canonical = json.dumps(rules.to_dict(), sort_keys=True, separators=(",", ":"))
    digest = hashlib.sha256(canonical.encode("ascii") + b"\n")
    digest.update(np.ascontiguousarray(plans, dtype="<i8").reshape(-1).data)
    return digest.hexdigest()
