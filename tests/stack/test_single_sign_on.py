"""A real server signs somebody in through a small OpenID Connect provider on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
import requests

from tests.support.pages import form_values, soup
from tests.support.sites import Site

pytestmark = pytest.mark.slow

DISCOVERY = "/issuer/.well-known/openid-configuration"
CODE = "one-time-code"
REFUSAL = {"error": "invalid_client", "error_description": CODE}
FAULTS = [(REFUSAL, 503), (REFUSAL, 200), ([], 200), (None, 200), (7, 200)]
ROUTES = {
    "issuer": "issuer",
    "jwks_uri": "keys",
    "authorization_endpoint": "authorize",
    "token_endpoint": "token",
    "userinfo_endpoint": "userinfo",
}


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        # http.server would turn a doubled slash at the start into one, so the issuer has a path.
        if fault := self.server.faults.get(url.path):
            self.answer(*fault)
        elif url.path == "/authorize":
            asked = dict(parse_qsl(url.query))
            back = urlencode({"code": CODE, "state": asked["state"]})
            self.answer({}, 302, Location=f"{asked['redirect_uri']}?{back}")
        elif url.path == "/userinfo" and self.headers["Authorization"] == "Bearer granted":
            self.answer({"sub": "42", "preferred_username": "student", "email": "s@example.org"})
        elif url.path != DISCOVERY:
            self.answer({}, 404)
        else:
            self.answer({key: f"{self.server.base}/{route}" for key, route in ROUTES.items()})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if fault := self.server.faults.get(self.path):
            self.answer(*fault)
        elif (sent["code"], sent["client_secret"]) == (CODE, "the secret"):
            claims = {"iss": f"{self.server.base}/issuer", "aud": "blotto", "sub": "42"}
            self.answer({"access_token": "granted", "id_token": jwt.encode(claims, "key " * 8)})
        else:
            self.answer({"error": "invalid_grant"}, 400)

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            if name != self.server.left_out:
                self.send_header(name, value)
        self.end_headers()
        if isinstance(body, dict):
            body = {key: value for key, value in body.items() if key != self.server.left_out}
        self.wfile.write(json.dumps(body).encode())


def test_signing_in_makes_an_account_unless_the_provider_is_down(tmp_path):
    def sign_in():
        page = soup(browser.get(f"{site.url}/accounts/login/"))
        link = next(a for a in page.select("main a") if "University login" in a.text)
        confirm = browser.get(site.url + link["href"])
        return browser.post(confirm.url, form_values(confirm))

    provider, failures = ThreadingHTTPServer(("127.0.0.1", 0), Provider), []
    provider.base, provider.left_out = f"http://127.0.0.1:{provider.server_port}", None
    settings = {
        "BLOTTO_OIDC_URL": f"{provider.base}/issuer/",
        "BLOTTO_OIDC_NAME": "University login",
        "BLOTTO_OIDC_CLIENT_ID": "blotto",
        "BLOTTO_OIDC_CLIENT_SECRET": "the secret",
    }
    with Site(tmp_path, **settings) as site, requests.Session() as browser:
        with provider:
            threading.Thread(target=provider.serve_forever, daemon=True).start()
            server = site.serve()
            for path, fault in product((DISCOVERY, "/token", "/userinfo"), FAULTS):
                provider.faults = {path: fault}
                failures.append(sign_in())
            provider.faults = {}
            for key in (*ROUTES, "access_token", "sub", "Content-Type"):
                provider.left_out = key
                failures.append(sign_in())
            provider.left_out = None
            sign_in()
            account = browser.get(f"{site.url}/account/data/").json()["account"]
            provider.shutdown()
        browser.cookies.clear()
        failures.append(sign_in())
    assert (account["username"], account["email"]) == ("student", "s@example.org")
    for page in failures:
        assert (page.status_code, "provider is down" in page.text) == (503, True)
    assert "access token, invalid_client" in server.log
    assert CODE not in server.log
    assert "Traceback" not in server.log
