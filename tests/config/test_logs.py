import json
import logging
import re

import pytest
from django.urls import URLResolver, get_resolver

from contest.config.logs import JsonFormatter, PlainFormatter

KEY = "0f3a9c41d27be6580f3a9c41"


def record(message, error=None):
    return logging.LogRecord(
        "a", logging.ERROR, "", 0, message, None, error and (None, error, None)
    )


@pytest.mark.parametrize("formatter", [PlainFormatter, JsonFormatter])
@pytest.mark.parametrize(
    "line",
    [
        f"Internal Server Error: /entry/{KEY}/",
        f"Referer checking failed - https://a.example/invitation/{KEY}/ does not match",
        f"GET //join//{KEY}",
        f"/accounts/password/reset/key/1-{KEY}/",
        f"/accounts/confirm-email/MQ:{KEY}/",
        f"/accounts/oidc/sso/login/callback/?state=1&code={KEY}",
        f"next was %2Fentry%2F{KEY}%2F",
        f"Cannot connect to redis://:{KEY}@cache:6379/0",
        f"postgres://blotto:a@{KEY}@db/blotto",
        f"POST https://discord.com/api/webhooks/1/{KEY} failed",
        f"POST https://hooks.slack.com/services/T1/B1/{KEY} failed",
        f"signed with whsec_a+/{KEY}=",
        f"host=db password={KEY} user=blotto",
        f"Invalid HTTP Header: 'Authorization : Token {KEY}'",
        f"duplicate key\nDETAIL:  Key (key)=({KEY}) already exists.",
    ],
)
def test_no_secret_survives_in_a_message_or_a_traceback(formatter, line):
    written = formatter().format(record(line, ValueError(line)))
    assert KEY not in written
    assert written.count("[private]") == 2


def test_configured_secrets_are_hidden_and_the_rest_is_kept():
    message = 'Job 7 at /contests/a/rounds/b/entries/3/\nsaid "open sesame"'
    line = JsonFormatter(["open sesame", ""]).format(record(message))
    assert "\n" not in line
    assert json.loads(line)["message"] == message.replace("open sesame", "[private]")


def routes(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).strip("^$")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


def test_every_route_with_a_secret_in_it_is_redacted():
    secret = re.compile(r"<(?:\w+:)?\w*(?:key|code|token|secret)>")
    private = [route for route in routes(get_resolver().url_patterns) if secret.search(route)]
    assert len(private) >= 5
    for route in private:
        assert KEY not in PlainFormatter().redact(secret.sub(KEY, route)), route
