"""Sending files to the site, and taking them back."""

import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.factories import api_url
from tests.support.reference_data import INPUTS

HEADER = "Name," + ",".join(f"Castle {n}" for n in range(1, 11)) + "\n"


def as_upload(content, name="entries.csv"):
    """``content`` is bytes, or the name of a sample file."""
    if isinstance(content, str):
        content, name = (INPUTS / content).read_bytes(), content
    return SimpleUploadedFile(name, content)


def send_file(api, round_, content, **fields):
    body = {"file": as_upload(content), **fields}
    return api.post(api_url(round_, "imports/"), body, format="multipart")


def many_rows(count, start=0):
    lines = (
        f"P{n},{n % 20},{20 - n % 20},10,10,10,10,10,10,10,10\n"
        for n in range(start, start + count)
    )
    return (HEADER + "".join(lines)).encode()


def downloaded(response):
    assert response.status_code == 200
    return response.getvalue()


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(downloaded(response).decode("utf-8-sig"), newline="")))
