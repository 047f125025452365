from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from contest.http.visitors import viewer_of


def site(request: HttpRequest) -> dict[str, object]:
    return {
        "viewer": SimpleLazyObject(lambda: viewer_of(request)),
        "mail_is_set_up": settings.MAIL_IS_SET_UP,
    }
