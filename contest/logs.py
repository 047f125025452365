"""Log lines that hold no private link."""

import logging
import re

_PRIVATE_PATH = re.compile(
    r"(/entry/|/invitation/|/join/|/password/reset/key/|/confirm-email/)[^/\s'\"]+"
)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _PRIVATE_PATH.sub(r"\1[private]", super().format(record))
