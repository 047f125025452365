"""One shape for every error: a ``code`` for programs, a ``detail`` sentence, and ``fields``."""

import logging
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.core.signals import got_request_exception
from django.http import HttpRequest, JsonResponse
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from contest.domain.errors import Invalid, Refusal, TooLarge
from contest.domain.outages import outage_behind

# Each status has one code, and one meaning.
ERRORS = {
    400: ("invalid", "The input is wrong. `fields` says where, if it can."),
    401: ("not_authenticated", "The token is missing, wrong or revoked."),
    403: ("forbidden", "It is sealed or for organisers, or a browser sent no CSRF token."),
    404: ("not_found", "There is no such thing, or the caller may not know of it."),
    405: ("method_not_allowed", "The route does not take this method."),
    406: ("not_acceptable", "The Accept header rules out JSON."),
    409: ("wrong_state", "It cannot be done in the present state."),
    411: ("length_required", "The request has no Content-Length header."),
    413: ("too_large", "The request is too large."),
    415: ("unsupported_media_type", "The route does not read this Content-Type."),
    429: ("too_often", "A rate limit or a quota has been reached."),
    500: ("server_error", "The fault is on the server, and it has been logged."),
    503: ("unavailable", "The server is too busy, or its disk is full. See `Retry-After`."),
}

log = logging.getLogger(__name__)


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.ChoiceField([code for code, _ in ERRORS.values()])
    detail = serializers.CharField(help_text="A sentence to show to a person.")

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        messages = serializers.ListField(child=serializers.CharField())
        by_input = serializers.DictField(child=messages, help_text="The faults of each input.")
        return super().get_fields() | {"fields": by_input}


def error_body(
    code: str, detail: str, fields: dict[str, list[str]] | None = None
) -> dict[str, Any]:
    return {"code": code, "detail": detail, "fields": fields or {}}


def refusal_body(refusal: Refusal) -> dict[str, Any]:
    field = refusal.field if isinstance(refusal, Invalid) else None
    return error_body(refusal.code, str(refusal), {field: [str(refusal)]} if field else None)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        error = TooLarge(f"The request is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")
    elif isinstance(error, SuspiciousOperation):
        error = Invalid(str(error))
    if isinstance(error, Refusal):
        return Response(refusal_body(error), status=error.status)

    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        by_field = error.detail if isinstance(error.detail, dict) else {"body": error.detail}
        fields = {str(name): list(_messages(detail)) for name, detail in by_field.items()}
        detail = " ".join(f"{name}: {messages[0]}" for name, messages in fields.items())
        response.data = error_body("invalid", detail, fields)
    else:
        code, _ = ERRORS[response.status_code]
        response.data = error_body(code, str(response.data["detail"]))
    return response


def server_fault(request: HttpRequest, error: Exception) -> JsonResponse:
    """Report a crash as Django would, but answer in JSON."""
    got_request_exception.send(sender=None, request=request)
    log.error("Internal Server Error: %r", request.path, exc_info=error)
    if outage := outage_behind(error):
        wait = {"Retry-After": str(outage.retry_seconds)}
        return JsonResponse(refusal_body(outage), status=outage.status, headers=wait)
    return JsonResponse(error_body(*ERRORS[500]), status=500)


def _messages(detail: object) -> Iterator[str]:
    if isinstance(detail, dict | list):
        for part in detail.values() if isinstance(detail, dict) else detail:
            yield from _messages(part)
    else:
        yield str(detail)
