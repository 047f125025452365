"""Django's database sessions, stored just as it stores them, with fewer and quicker queries."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import VALID_KEY_CHARS
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string

from contest.models.prepared import first, prepared


@prepared
def _sessions_with(key: str) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key)


class SessionStore(db.SessionStore):
    """The class's name salts what is stored, so it must stay the same as Django's."""

    _session_key: str | None

    def _get_session_from_db(self) -> Session | None:
        session = first(_sessions_with(self.session_key))
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None

    def _get_new_session_key(self) -> str:
        """No need to look for it first: ``create`` tries again if the key is taken."""
        return get_random_string(32, VALID_KEY_CHARS)
