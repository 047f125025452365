"""How django-allauth behaves here."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter

log = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Nothing depends on mail arriving, so a mail server's fault is not the visitor's."""
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            log.warning("An account mail could not be sent: %s", type(error).__name__)
