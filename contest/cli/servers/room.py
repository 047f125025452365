"""How phones in the same room can reach `blotto serve`."""

from collections.abc import Sequence
from ipaddress import ip_address

import ifaddr
from django.http.request import validate_host

from contest.cli.servers.listening import is_loopback

# Bridges and tunnels, whose addresses the room seldom reaches.
_VIRTUAL = ("docker", "br-", "bridge", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "wg")


def room_urls(host: str, port: int, allowed_hosts: Sequence[str]) -> list[str]:
    """The addresses that others may be able to use, the likeliest first."""
    if is_loopback(host):
        return []
    hosts = _own_ips() if host in ("0.0.0.0", "::") else [f"[{host}]" if ":" in host else host]
    return [f"http://{each}:{port}" for each in hosts if validate_host(each, allowed_hosts)]


def advice(host: str, urls: Sequence[str]) -> str:
    if is_loopback(host):
        return "Only this computer can reach it. For a class, start it with --host 0.0.0.0"
    if not urls:
        return (
            "No network address was found to answer on. Check the Wi-Fi and BLOTTO_ALLOWED_HOSTS."
        )
    others = f" (or {', '.join(urls[1:])})" if urls[1:] else ""
    return (
        f"Phones on the same network can reach it at {urls[0]}{others}\n"
        "If they cannot, let the port through this computer's firewall. Some campus Wi-Fi keeps "
        "devices apart."
    )


def _own_ips() -> list[str]:
    adapters = sorted(ifaddr.get_adapters(), key=lambda a: a.nice_name.startswith(_VIRTUAL))
    ips = [
        ip_address(ip.ip) for adapter in adapters for ip in adapter.ips if isinstance(ip.ip, str)
    ]
    return [str(ip) for ip in ips if not (ip.is_loopback or ip.is_link_local)]
