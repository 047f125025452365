"""One shape for every error: a ``code`` for programs, a ``detail`` sentence, and ``fields``."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from contest.domain.errors import Invalid, Refusal, TooLarge


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        by_input = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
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
        code = error.default_code if isinstance(error, APIException) else "not_found"
        response.data = error_body(code, str(response.data["detail"]))
    return response


def _messages(detail: object) -> Iterator[str]:
    if isinstance(detail, dict | list):
        for part in detail.values() if isinstance(detail, dict) else detail:
            yield from _messages(part)
    else:
        yield str(detail)
