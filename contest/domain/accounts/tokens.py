"""API tokens. Only their hashes are stored."""

from typing import Any

from django.db.models import QuerySet
from knox.models import AuthToken
from knox.settings import CONSTANTS

from contest.domain.errors import NotFound, WrongState
from contest.models import User

MAX_TOKENS = 50


def issue_token(user: User) -> str:
    _, token = AuthToken.objects.create(user)
    return str(token)


def create_token(user: User) -> str:
    """A token that the user asks for, within the limit."""
    if tokens_of(user).count() >= MAX_TOKENS:
        raise WrongState(f"You have {MAX_TOKENS} tokens, which is the limit. Revoke one first.")
    return issue_token(user)


def tokens_of(user: User) -> QuerySet[Any]:
    """Newest first. Each is known by its ``token_key``, the first few of its characters."""
    tokens: QuerySet[Any] = AuthToken.objects.filter(user=user).order_by("-created")
    return tokens


def id_of(token: str) -> str:
    return token[: CONSTANTS.TOKEN_KEY_LENGTH]


def revoke_token(user: User, token_id: str) -> None:
    deleted, _ = tokens_of(user).filter(token_key=token_id).delete()
    if not deleted:
        raise NotFound("You have no such token.")
