"""Sending a download, from a page or from the API."""

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from contest.domain.exchange.exports import Download


def streamed(download: Download) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, download.file_name)
    return StreamingHttpResponse(
        download.chunks,
        content_type=download.content_type,
        headers={"Content-Disposition": disposition, "Cache-Control": "private, no-store"},
    )
