"""A browser that is light enough for a thousand to share a machine with the server."""

import asyncio
import html
import json
import random
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

_FORM = re.compile(r"<form\b([^>]*)>(.*?)</form>", re.DOTALL)
_HIDDEN_INPUT = re.compile(r'<input\b[^>]*type="hidden"[^>]*>')
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


class Unexpected(Exception):
    """The site answered in a way that would have stopped a visitor."""


@dataclass(frozen=True)
class Page:
    url: str
    status: int
    location: str
    text: str

    @property
    def script_headers(self) -> str:
        """Those with which a phone's script asks for the next page."""
        entry = "".join(re.findall(r'data-shown-entry="([^"]*)"', self.text))
        return f"X-Requested-With: fetch\r\nX-Shown-Entry: {entry}"

    def form(self, field: str) -> tuple[str, dict[str, str]]:
        """The URL and the hidden values of the form that has this field."""
        for attributes, content in _FORM.findall(self.text):
            if f'name="{field}"' in content:
                inputs = map(_attributes, _HIDDEN_INPUT.findall(content))
                hidden = {each["name"]: each.get("value", "") for each in inputs if "name" in each}
                return urljoin(self.url, _attributes(attributes).get("action", "")), hidden
        raise Unexpected("pages without their form")


def plan_of(name: str) -> list[int]:
    """A plan for the standard game that follows from the name."""
    cuts = sorted(random.Random(name).choices(range(101), k=9))
    return [b - a for a, b in zip([0, *cuts], [*cuts, 100], strict=True)]


def typed_entry(name: str) -> dict[str, str]:
    castles = {f"castle_{n}": str(soldiers) for n, soldiers in enumerate(plan_of(name), 1)}
    return castles | {"name": name, "rationale": "It felt right."}


class Browser:
    """Has cookies, and one connection that it reuses. It loads no styles or scripts."""

    def __init__(self, site_url: str) -> None:
        self._site = urlsplit(site_url)
        self._cookies: dict[str, str] = {}
        self._connection: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def close(self) -> None:
        if self._connection:
            self._connection[1].close()
            self._connection = None

    async def open(self, url: str, header: str = "Accept: */*") -> Page:
        """The page that a URL leads to."""
        for _ in range(10):
            page = await self.send(url, b"", header)
            if page.status == 200:
                return page
            if not page.location:
                break
            url = urljoin(url, page.location)
        raise Unexpected(f"answers of {page.status} to a read")

    async def submit(self, page: Page, typed: Mapping[str, str]) -> str:
        """Send the page's form, and give the URL that it leads to."""
        url, hidden = page.form(next(iter(typed)))
        answer = await self.send(url, urlencode({**hidden, **typed}).encode())
        if not answer.location:
            raise Unexpected(f"answers of {answer.status} to a form")
        return urljoin(url, answer.location)

    async def send(self, url: str, form: bytes = b"", header: str = "Accept: */*") -> Page:
        status, headers = await self._ask(url, form, header)
        content = b"".join([chunk async for chunk in self._chunks(headers)])
        if headers.get("connection") == "close":
            self.close()
        return Page(url, status, headers.get("location", ""), content.decode(errors="replace"))

    async def events(self, url: str) -> AsyncIterator[Any]:
        """What an EventSource would get, which is nothing from a server that sends no stream."""
        _, headers = await self._ask(url, b"", "Accept: text/event-stream")
        if headers.get("content-type") == "text/event-stream":
            async for chunk in self._chunks(headers):
                for data in re.findall(rb"^data: (.*)$", chunk, re.MULTILINE):
                    yield json.loads(data)
        self.close()

    async def _ask(self, url: str, form: bytes, header: str) -> tuple[int, dict[str, str]]:
        target = urlsplit(url)._replace(scheme="", netloc="", fragment="").geturl()
        lines = [
            f"{'POST' if form else 'GET'} {target} HTTP/1.1",
            f"Host: {self._site.netloc}",
            header,
            f"Cookie: {'; '.join(map('='.join, self._cookies.items()))}",
        ]
        if form:
            lines += ["Content-Type: application/x-www-form-urlencoded"]
            lines += [f"Content-Length: {len(form)}"]
        was_open = self._connection is not None
        self._connection = reader, writer = self._connection or await asyncio.open_connection(
            self._site.hostname, self._site.port
        )
        try:
            writer.write("\r\n".join([*lines, "", ""]).encode() + form)
            first, *rest = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        except (ConnectionError, EOFError):
            self.close()
            if not was_open:
                raise
            return await self._ask(url, form, header)  # Servers close idle connections.
        headers = {}
        for line in rest:
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
            if name.lower() == "set-cookie":
                cookie, _, content = value.strip().partition(";")[0].partition("=")
                self._cookies[cookie] = content
        return int(first.split()[1]), headers

    async def _chunks(self, headers: Mapping[str, str]) -> AsyncIterator[bytes]:
        assert self._connection is not None
        reader = self._connection[0]
        if headers.get("transfer-encoding") != "chunked":
            yield await reader.readexactly(int(headers.get("content-length", 0)))
            return
        while size := int(await reader.readuntil(b"\r\n"), 16):
            yield (await reader.readexactly(size + 2))[:-2]
        await reader.readexactly(2)


def _attributes(tag: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(tag)}
