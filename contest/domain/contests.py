from typing import TypedDict, Unpack

from django.db import transaction
from django.utils.crypto import get_random_string

from contest.domain import audit
from contest.domain.validation import assign, save_with_new_slug
from contest.models import Contest, Entry, Organiser, State, User

_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
_CODE_LENGTH = 8


def new_join_code() -> str:
    return get_random_string(_CODE_LENGTH, _CODE_LETTERS)


class ContestSettings(TypedDict, total=False):
    title: str
    description: str
    credit: str


@transaction.atomic
def create_contest(slug: str, *, by: User | None, **settings: Unpack[ContestSettings]) -> Contest:
    contest = Contest(join_code=new_join_code())
    assign(contest, {"slug": slug, "title": "", **settings})
    save_with_new_slug(contest, f"Another contest already has the address “{slug}”.")
    if by:
        Organiser.objects.create(contest=contest, user=by)
    audit.record(contest, "created the contest", by=by)
    return contest


@transaction.atomic
def update_contest(contest: Contest, *, by: User, **settings: Unpack[ContestSettings]) -> None:
    if changed := assign(contest, settings):
        contest.save(update_fields=changed)
        audit.record(contest, "changed the contest", by=by, detail=", ".join(changed))


@transaction.atomic
def add_organiser(contest: Contest, user: User, *, by: User | None) -> None:
    _, added = Organiser.objects.get_or_create(contest=contest, user=user)
    if added:
        # They can now read every sealed field, so their entries in those rounds must say so.
        theirs = Entry.objects.filter(round__contest=contest, user=user)
        theirs.exclude(round__state=State.PUBLISHED).update(by_organiser=True)
        audit.record(contest, "added an organiser", by=by, detail=user.username)
