"""What the files in deploy/ say to run, and their proxy on loopback."""

import json
import re
import shlex
import shutil
import subprocess

import yaml

from tests.support.needs import lacking
from tests.support.reference_data import ROOT
from tests.support.sites import Process

DEPLOY = ROOT / "deploy"
INSTALLED_AT = "/opt/blotto/bin/blotto"


def program(name):
    return shutil.which(name) or lacking(f"{name} is not installed")


def example_environment():
    return dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "example.env").read_text(), re.MULTILINE))


def compose_services():
    return yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def unit_arguments(role):
    unit = (DEPLOY / f"systemd/blotto-{role}.service").read_text()
    return shlex.split(re.search(rf"^ExecStart={INSTALLED_AT} (.*)$", unit, re.MULTILINE)[1])


def image_commands():
    """The Dockerfile's health check, and its default command."""
    return map(json.loads, re.findall(r"CMD (\[.*\])", (DEPLOY / "Dockerfile").read_text()))


def make_certificate(folder):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    request += " -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
    openssl = [program("openssl"), *request.split()]
    subprocess.run(openssl, cwd=folder, check=True, capture_output=True)


def start_proxy(site, upstream):
    """Caddy with a certificate made here, so that it asks no authority and binds only loopback."""
    make_certificate(site.folder)
    env = {
        "HOME": str(site.folder),
        "BLOTTO_URL": site.env["BLOTTO_URL"],
        "CADDY_UPSTREAM": upstream,
        "CADDY_PATIENCE": "1s",
        "CADDY_GLOBAL_OPTIONS": "auto_https off\nocsp_stapling off\ndefault_bind 127.0.0.1",
        "CADDY_SITE_OPTIONS": "tls certificate.pem key.pem",
    }
    caddy, config = program("caddy"), ["--config", DEPLOY / "Caddyfile"]
    options = {"env": env, "cwd": site.folder}
    subprocess.run([caddy, "validate", *config], check=True, capture_output=True, **options)
    proxy = Process([caddy, "run", *config], site.folder / "proxy.log", **options)
    site.processes.append(proxy)
    proxy.wait_for_line("serving initial configuration")
    return proxy
