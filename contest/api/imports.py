import json
from collections.abc import Mapping
from typing import IO, Any

from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.api.errors import ErrorSerializer
from contest.domain import imports
from contest.domain.errors import Invalid, TooLarge
from contest.domain.imports import ImportReport, RowsRejected
from contest.formats.reader import read_file, read_records
from contest.formats.rows import FormatError

MAX_JSON_BYTES = 64 * 1024 * 1024


class LargeJSONParser(parsers.BaseParser):
    """DRF holds its own JSON parser to Django's 2.5 MB, which is a small import."""

    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        content = stream.read(MAX_JSON_BYTES + 1)
        if len(content) > MAX_JSON_BYTES:
            raise TooLarge(f"The JSON is over {MAX_JSON_BYTES:,} bytes. Send it as a file.")
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The JSON cannot be read: {error}") from error


class ImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(required=False)
    entries = serializers.ListField(required=False)
    skip_invalid = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)


class RejectionSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField()
    reason = serializers.CharField()


class ImportReportSerializer(serializers.Serializer[Any]):
    imported = serializers.IntegerField()
    rejected = RejectionSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class ImportRefusedSerializer(ErrorSerializer, ImportReportSerializer):
    pass


class Imports(View):
    serializer_class = ImportReportSerializer
    parser_classes = [LargeJSONParser, parsers.MultiPartParser]

    @extend_schema(
        operation_id="import_entries",
        request=ImportSerializer,
        responses={
            200: ImportReportSerializer,
            201: ImportReportSerializer,
            400: ImportRefusedSerializer,
        },
    )
    def post(self, request: Request, **_: str) -> Response:
        """Store a file's entries, or a JSON list of them: all or nothing."""
        round_ = self.own_round()
        imports.require_importable(round_)
        body = self.body(ImportSerializer)
        file, records = body.pop("file", None), body.pop("entries", None)
        if (file is None) == (records is None):
            raise Invalid("Send either a multipart file or a JSON list of entries.")
        try:
            reading = read_file(file, round_.rules) if file else read_records(records, round_.rules)
        except FormatError as error:
            raise Invalid(str(error), "file") from error
        report = imports.import_entries(
            round_, reading, by=self.user, file_name=file.name if file else "", **body
        )
        return self.one(report, 201 if report.imported and not body["dry_run"] else 200)

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        if response.status_code == 400:
            report = exc.report if isinstance(exc, RowsRejected) else ImportReport(0, [], [])
            response.data |= ImportReportSerializer(report).data
        return response
