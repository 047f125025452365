"""API tokens. Only their hashes are stored."""

from knox.models import AuthToken

from contest.models import User


def issue_token(user: User) -> str:
    _, token = AuthToken.objects.create(user)
    return str(token)
