"""Outside things that some tests need. Without them a test skips, except in CI, where it fails."""

import os

import pytest


def lacking(reason):
    if os.environ.get("BLOTTO_REQUIRE_SERVICES"):
        pytest.fail(reason)
    pytest.skip(reason)
