"""Each file in deploy/ passes its own tool's check. None of these needs a Docker engine."""

import shutil
import subprocess
import sys

import pytest

from tests.stack import deployed
from tests.stack.deployed import DEPLOY, program

pytestmark = pytest.mark.slow


def outcome(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    return done.returncode, done.stdout + done.stderr


def test_the_dockerfile_passes_hadolint():
    assert outcome(program("hadolint"), DEPLOY / "Dockerfile") == (0, "")


def test_the_compose_file_is_valid_once_it_has_a_password(tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
    example = (folder / "example.env").read_text()
    check = [program("docker-compose"), "config", "--quiet"]
    (folder / ".env").write_text(example)
    assert "Set POSTGRES_PASSWORD in .env" in outcome(*check, cwd=folder)[1]
    (folder / ".env").write_text(example.replace("POSTGRES_PASSWORD=", "POSTGRES_PASSWORD=chosen"))
    assert outcome(*check, cwd=folder) == (0, "")


def test_the_units_pass_systemd_analyze(tmp_path):
    folder = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    units = [path for path in folder.iterdir() if path.is_file()]
    for unit in units:  # The check wants the program to exist.
        unit.write_text(unit.read_text().replace(deployed.INSTALLED_AT, sys.executable))
    assert outcome(program("systemd-analyze"), "verify", *units) == (0, "")


def test_compose_systemd_and_the_image_run_the_same_commands():
    services = deployed.compose_services()
    for role in ("migrate", "worker", "beat"):
        assert services[role]["command"] == ["blotto", *deployed.unit_arguments(role)]
    in_a_container = ["blotto", *deployed.unit_arguments("web"), "--host", "0.0.0.0"]
    _, default = deployed.image_commands()
    assert services["web"]["command"] == default == in_a_container
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
