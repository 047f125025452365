"""The site's first account."""

from django.utils.crypto import get_random_string

from contest.models import User

FIRST_USERNAME = "admin"
_PASSWORD_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def first_operator() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


def create_first_operator() -> str | None:
    """Create the operator's account if the site has none, and return its random password."""
    if first_operator() or User.objects.filter(username__iexact=FIRST_USERNAME).exists():
        return None
    password = "-".join(get_random_string(5, _PASSWORD_LETTERS) for _ in range(4))
    User.objects.create_superuser(FIRST_USERNAME, password=password)
    return password
