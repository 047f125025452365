"""Handing one mail to the server, and reading its reply."""

from smtplib import SMTPDataError, SMTPRecipientsRefused
from typing import Literal

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

Outcome = Literal["sent", "deferred", "refused"]


def send(message: EmailMessage, server: BaseEmailBackend) -> Outcome:
    """A fault that would meet every mail, such as a lost connection, is raised as an OSError."""
    try:
        server.send_messages([message])
    except SMTPRecipientsRefused as refusal:
        code = min(code for code, _ in refusal.recipients.values())
    except SMTPDataError as refusal:
        code = refusal.smtp_code
    except ValueError:  # An address that SMTP cannot carry.
        return "refused"
    else:
        return "sent"
    return "refused" if code >= 500 else "deferred"
