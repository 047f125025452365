"""Entering without an account. The key of the entry's private link stands in for a token."""

import secrets
from typing import Any

from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.api.entries.submitting import (
    EntrySerializer,
    PrivacySerializer,
    SubmissionSerializer,
    revision_of,
)
from contest.api.parsers import JSONParser
from contest.domain.contests import admission
from contest.domain.entries import submitting
from contest.domain.entries.submitting import Submission
from contest.domain.errors import Forbidden
from contest.formats.text import MAX_NAME_LENGTH
from contest.http.visitors import sender_of
from contest.models import Entry


class GuestSubmissionSerializer(SubmissionSerializer):
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    email = serializers.EmailField(
        required=False, help_text="For a receipt and the result, if the site sends mail."
    )


class GuestEntrySerializer(EntrySerializer):
    key = serializers.SerializerMethodField(help_text="Whoever has it can revise the entry.")
    link = serializers.SerializerMethodField(help_text="The entry's private page.")

    class Meta(EntrySerializer.Meta):
        fields = [*EntrySerializer.Meta.fields, "key", "link"]

    def get_key(self, entry: Entry) -> str:
        return str(self.context["key"])

    def get_link(self, entry: Entry) -> str:
        path = reverse("guest-entry", args=[self.context["key"]])
        return str(self.context["request"].build_absolute_uri(path))

    def is_for_insider(self, entry: Entry) -> bool:
        return True


class GuestView(View):
    serializer_class = GuestEntrySerializer
    permission_classes = [AllowAny]
    # Another site's form cannot send JSON, so it cannot enter in its visitors' names.
    parser_classes = [JSONParser]

    def receipt(self, entry: Entry, key: str, status: int = 200) -> Response:
        context = {"request": self.request, "key": key}
        response = Response(GuestEntrySerializer(entry, context=context).data, status=status)
        add_never_cache_headers(response)
        return response


class GuestEntries(GuestView):
    @extend_schema(
        operation_id="enter_as_guest",
        request=GuestSubmissionSerializer,
        responses={201: GuestEntrySerializer},
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Each call makes a new entry. Keep its `key`, which cannot be recovered."""
        round_, key = self.find_round(), secrets.token_hex(16)
        if not submitting.is_guest(self.viewer, round_):
            raise Forbidden("With an account or a personal link, enter through my-entry/.")
        admission.require_admitted(self.viewer, round_.contest)
        sent = Submission(**self.body(GuestSubmissionSerializer))
        entry = submitting.submit_as_guest(
            self.viewer, round_, key, sent, sender_of(request), known_by_name=True
        )
        return self.receipt(entry, key, 201)


class GuestEntry(GuestView):
    @extend_schema(operation_id="read_guest_entry")
    def get(self, request: Request, key: str) -> Response:
        return self.receipt(submitting.find_guest_entry(key), key)

    @extend_schema(operation_id="revise_guest_entry", request=SubmissionSerializer)
    def put(self, request: Request, key: str) -> Response:
        """Replace the plan and the rationale, while the round is open."""
        entry = submitting.find_guest_entry(key)
        sent = revision_of(entry, self.body(SubmissionSerializer))
        return self.receipt(submitting.submit_as_guest(self.viewer, entry.round, key, sent), key)

    @extend_schema(operation_id="set_guest_privacy", request=PrivacySerializer)
    def patch(self, request: Request, key: str) -> Response:
        """Keep the rationale private, or stop doing so. This works in any state of the round."""
        entry = submitting.find_guest_entry(key)
        private = self.body(PrivacySerializer).get("rationale_private", entry.rationale_private)
        submitting.keep_rationale_private(entry, private)
        return self.receipt(entry, key)
